"""The things that a description names, each with its adjectives: "red couch", "small round table".

An image-text model sees objects well and relations badly, so the words between the things are dropped.
"""

import re

from zoo.rooms.dialogue import split_sentences

_PASSAGE_WORDS = 48  # about 60 tokens
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|[.,;:!?()\n/]")
_DENIALS = frozenset({"no", "without"})
_LONG_DENIAL = re.compile(r"\b(?:there (?:is|are|was|were)(?:n'?t| not)|do(?:es)?(?:n'?t| not) (?:have|see|contain))\b")
_BETWEEN_THINGS = frozenset(
    """
    a an the this that these those it its it's they them their there there's here i i'm me my we us you your you're
    one ones which who what where when while whose that's some any all both each either neither other others another
    is are was were be been being am has have had having do does did will would should can could may might must
    not isn't doesn't don't aren't and or but if so as than then also too very just only more most less least much many
    of in on at to from by with for into onto within off out up down over under underneath beneath below above atop
    behind beside besides between near nearer nearest nearby next across against along around towards toward through
    inside outside opposite adjacent away apart together close closer closest far farther farthest further furthest
    left right front back rear top bottom middle center centre side sides end ends edge corner corners hand way row
    upper lower higher highest lowest leftmost rightmost first second third fourth last two three four five six seven
    eight nine ten several few couple pair set group lot lots same different similar directly immediately almost
    slightly exactly about like kind sort type part piece thing things object objects item items something anything
    nothing stuff room area space spot place position direction view correct wrong target desired
    face faces facing faced look looks looking see seen seeing stand stands standing sit sits sitting sat located
    placed positioned situated choose chose pick select find want wanted need get go going walk walking enter entering
    turn turned touching touches lying laying lies resting rests hanging hangs hung attached mounted pushed pulled
    tucked leaning pointing pointed appears appear contains containing holds holding made shaped colored coloured
    color colour shape please yes yeah yep ok okay think remember believe maybe probably really actually well
    itself yourself straight ahead forward immediate
    able make makes sure clearly visible approximately roughly focus image scene section possible
    """.split()  # noqa: SIM905 (a list of 300 quoted words is harder to read)
)


def split_phrases(text: str) -> tuple[list[str], list[str]]:
    """The distinct things that are said to be there, and those said not to be ("no window"), in order."""
    named: dict[str, bool] = {}
    words: list[str] = []
    denied = False
    for token in [*_WORD.findall(_LONG_DENIAL.sub("no", text.lower().replace("\u2019", "'"))), "."]:
        if len(token) > 1 and token not in _BETWEEN_THINGS and token not in _DENIALS:
            words.append(token)
            continue
        if words:
            named.setdefault(" ".join(words), denied)
        carries_over = token in ("or", "nor") or (not words and token in ("a", "an", "any"))
        words, denied = [], token in _DENIALS or (denied and carries_over)
    return [phrase for phrase, no in named.items() if not no], [phrase for phrase, no in named.items() if no]


def split_passages(text: str) -> list[str]:
    """Whole sentences, packed into pieces that fit the text encoder, which would drop whatever is past its limit."""
    passages: list[list[str]] = []
    for sentence in split_sentences(text):
        words = sentence.split()
        for start in range(0, len(words), _PASSAGE_WORDS):
            piece = words[start : start + _PASSAGE_WORDS]
            if passages and len(passages[-1]) + len(piece) <= _PASSAGE_WORDS:
                passages[-1] += piece
            else:
                passages.append(piece)
    return [" ".join(words) for words in passages]
