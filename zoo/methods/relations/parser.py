"""From a description to a small graph: the things it mentions, what it says of each, and how they are related.

The rules only decide which words belong to which thing or pair. What the words mean is learned (matcher.py).
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from zoo.methods.relations.grammar import NUMBERS, WORDS
from zoo.rooms.names import COLOUR_OF, NUMBER_WORDS, PLACES, find_names, singular

LOCAL_DENIAL = 0.25
RELATIONS, _DETERMINERS, _VERBS = WORDS["relations"], WORDS["determiners"], WORDS["verbs"]
_NEGATIONS, _PRONOUNS, _CONJUNCTIONS = WORDS["negations"], WORDS["pronouns"], WORDS["conjunctions"]
_SPELT_OUT = {str(number): word for number, word in enumerate(NUMBER_WORDS)}
_SPATIAL = RELATIONS - WORDS["weak_relations"]
_PHRASE_STOPS = RELATIONS | _VERBS | _PRONOUNS | {"there", "room", "but", "or", "not", "without", "see", "corner"}


@dataclass
class Mention:
    name: str
    words: list[str] = field(default_factory=list)  # adjectives as written; "+word" for words said of it later
    count: int = 0  # how many the text says there are; 0 if it does not say
    denied: float = 0.0  # 1 for "no window"; less for "a desk with no chair", which speaks of one place only

    @property
    def colours(self) -> list[str]:
        return list(dict.fromkeys(COLOUR_OF[word] for word in self.words if word in COLOUR_OF))


@dataclass
class Relation:
    """`subject` is `words` `object`. A word that was said the other way round starts with '~'."""

    subject: int
    object: int
    words: list[str]


@dataclass
class Graph:
    mentions: list[Mention] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)


def denied_colours(words: list[str]) -> list[str]:
    """Of a mention's words: red, for "the couch is not red"."""
    denied = (word.removeprefix("+!") for before, word in pairwise(words) if before == "+!not")
    return [COLOUR_OF[word] for word in denied if word in COLOUR_OF]


def parse(tokens: Sequence[str], names: Collection[str]) -> Graph:
    parser = _Parser(names)
    sentence: list[str] = []
    for token in (*tokens, "."):
        if token in ("object", "item") and sentence[-1:] in (["the"], ["this"]):
            sentence[-1] = "it"
        elif token == ".":
            parser.read(sentence)
            sentence = []
        else:
            sentence.append(token)
    return parser.graph


class _Parser:
    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self.graph = Graph()
        self.topic: int | None = None  # what "it" means: the latest thing that was brought up for its own sake
        self.subject: int | None = None  # of this sentence
        self.previous: int | None = None  # the latest mention in this sentence
        self.fronted: tuple[int, list[str]] | None = None  # "on the desk ..." waiting for "... is a lamp"
        self.listing: tuple[int, list[str]] | None = None  # the relation that "and the toilet" continues
        self.denying = 0.0  # the denial that "or doors" continues

    def read(self, tokens: list[str]) -> None:
        self.subject = self.previous = self.fronted = self.listing = None
        self.denying, position = 0.0, 0
        found = [name for name in find_names(tokens, self.names) if not _is_verb(tokens, name[0])]
        modifier = None
        for (start, end, name), after in zip_longest(found, found[1:]):
            following = tokens[end] if end < len(tokens) else ""
            is_plural = singular(tokens[end - 1]) != tokens[end - 1]
            if name == "light" and (following in COLOUR_OF or following in ("colored", "coloured", "wood", "wooden")):
                continue
            if after and after[0] == end and not is_plural and modifier is None:
                # "the kitchen sink", "a towel rack": the last name is the thing meant.
                modifier = None if name in WORDS["materials"] else name
                continue
            gap, phrase = _split_phrase(tokens[position:start])
            self._mention(name, gap, phrase + ["<plural>"] * is_plural)
            if modifier and not self.denying:
                self._modify(modifier)
            position, modifier = end, None
        self._finish(tokens[position:])
        pairs = [{relation.subject, relation.object} for relation in self.graph.relations]
        if self.subject is not None and not any(self.subject in pair and self.topic in pair for pair in pairs):
            self.topic = self.subject

    def _modify(self, name: str) -> None:
        if name in PLACES:
            self._place(name)
        else:
            self._relate(self.previous, self._find_or_add(name, ["the", "<modifier>"], self.previous), ["<compound>"])

    def _place(self, name: str) -> None:
        if not any(mention.name == name for mention in self.graph.mentions):
            self.graph.mentions.append(Mention(name, ["<place>"]))

    def _mention(self, name: str, gap: list[str], phrase: list[str]) -> None:
        mentions = self.graph.mentions
        if self.denying and gap and gap[0] in RELATIONS:
            mentions[-1].denied = LOCAL_DENIAL  # "no chair next to the desk"
        self.denying = self._denial(name, gap, phrase)
        if self.denying:
            mentions.append(Mention(name, phrase, denied=self.denying))
            return
        if name in PLACES:
            self._place(name)
            if self.previous is not None or _PRONOUNS & set(gap):
                self._say(self._owner(gap), gap)
            return
        gap = self._close_clause(gap)
        owner = self._owner(gap)
        related = bool(RELATIONS & set(gap))
        restated = bool(_PRONOUNS & set(gap)) or (self.previous is not None and gap[:1] == ["is"] and not self.fronted)
        this = self._find_or_add(name, phrase, owner if related else None, restated)
        if self.previous is None and not (_PRONOUNS & set(gap) and owner is not None):
            self._open_sentence(this, gap)
        elif self.previous is None and gap[-1] not in RELATIONS and related and gap[0] not in _PRONOUNS:
            self._relate(this, owner, gap)  # "to the left of it is a lamp"
            self.subject, self.listing = this, None
        elif self.fronted and not related:
            self._relate(this, *self.fronted)
            self.topic = this if self.topic == self.fronted[0] else self.topic
            self.subject, self.fronted = this, None
        elif related:
            self._say(owner, gap)
            self._relate(owner, this, gap)
            self.listing = (owner, gap) if owner is not None else None
        elif self.listing and set(gap) <= _CONJUNCTIONS:
            self._relate(self.listing[0], this, [*self.listing[1], "<list>"])
        else:
            self._say(owner, gap)
            self.subject, self.listing = this, None
        self.previous = this
        self.topic = this if self.topic is None else self.topic

    def _open_sentence(self, this: int, gap: list[str]) -> None:
        if gap and gap[-1] in RELATIONS and gap[0] in RELATIONS | {"directly", "just"} and gap[0] != "with":
            self.fronted = (this, gap)
        elif _SPATIAL & set(gap) and self.topic is not None:
            self._relate(this, self.topic, gap)  # "to the left is a lamp"
        else:
            self._say(this, gap)
        self.subject = this

    def _close_clause(self, gap: list[str]) -> list[str]:
        """Uses up the "on it" of "a desk with a lamp on it next to ...", and returns the rest."""
        for i, word in enumerate(gap):
            if word in _PRONOUNS and i and gap[i - 1] in RELATIONS and self.previous is not None:
                holder = self.listing[0] if self.listing else self.topic
                self._relate(self.previous, holder, gap[:i])
                self.listing = None
                return gap[i + 1 :]
        if self.previous is not None and (cut := _last_conjunction(gap)) is not None:
            self._say(self._owner(gap), gap[:cut])
            if RELATIONS & set(gap[:cut]):
                self.listing = None
            return gap[cut:]
        return gap

    def _finish(self, gap: list[str]) -> None:
        if self.denying:
            if gap and gap[0] in RELATIONS and not {"room", "here", "there", "all", "sight"} & set(gap):
                self.graph.mentions[-1].denied = LOCAL_DENIAL
            return
        if (cut := _last_conjunction(gap)) and _VERBS & set(gap[cut : cut + 3]) and self.previous is not None:
            self._finish(gap[:cut])
            self._say(self.subject, gap[cut:])
            return
        if _PRONOUNS & set(gap[1:]) and self.previous is not None:
            gap = self._close_clause(gap)
        elif self.previous is not None and _SPATIAL & set(gap) and "room" not in gap:
            if self.listing and {"with", "has"} & set(self.listing[1]):
                self._relate(self.previous, self.listing[0], gap)  # "a desk with a lamp on top"
                return
            if self.previous == self.subject and not self.listing:
                self._relate(self.previous, self.topic, gap)  # "a lamp is to the left"
        self._say(self._owner(gap) if self.previous is not None else self.topic, gap)

    def _owner(self, gap: list[str]) -> int | None:
        """Which thing these words between two mentions are about."""
        if self.previous is None:
            if _PRONOUNS & set(gap):
                self.subject = self.topic
            return self.subject
        if gap and gap[0] in _VERBS | _PRONOUNS | _CONJUNCTIONS and "which" not in gap[:2]:
            return self.subject
        if self.listing and self.graph.mentions[self.previous].name in WORDS["surfaces"] and _SPATIAL & set(gap):
            return self.listing[0]  # "a radiator on the wall beside the toilet"
        return self.previous

    def _denial(self, name: str, gap: list[str], phrase: list[str]) -> float:
        if (
            self.denying
            and set(gap) <= _CONJUNCTIONS
            and (not phrase or {"or", "nor"} & set(gap) or phrase == ["<plural>"])
        ):
            return self.denying
        words = [*gap, *phrase]
        marks = [i for i, word in enumerate(words) if word in _NEGATIONS]
        after = set(words[marks[-1] + 1 :]) if marks else set()
        if not marks or after & (RELATIONS - {"have", "has"} | {"the", ",", "but", "only", "just"}):
            return 0.0  # "not next to the window" denies no window
        attached = self.previous is not None and not _CONJUNCTIONS & set(gap) and not {"but", "room"} & set(gap)
        return LOCAL_DENIAL if attached and name != "window" else 1.0

    def _find_or_add(self, name: str, phrase: list[str], other_than: int | None, restated: bool = False) -> int:
        mentions = self.graph.mentions
        count = next((NUMBERS[word] for word in reversed(phrase) if word in NUMBERS), 0)
        words = [_SPELT_OUT.get(word, word) for word in phrase if word not in WORDS["filler"]]
        definite = {"the", "this", "these", "that"} & set(phrase) and not WORDS["new_one"] & set(phrase)
        if definite or (restated and other_than is None):
            colours = Mention(name, words).colours
            for i, earlier in enumerate(mentions):
                same = earlier.name.split()[-1] == name.split()[-1] and not earlier.denied and i != other_than
                if same and (not colours or not earlier.colours or set(colours) & set(earlier.colours)):
                    earlier.words += words
                    return i
        mentions.append(Mention(name, words, count))
        return len(mentions) - 1

    def _say(self, mention: int | None, gap: list[str]) -> None:
        if mention is not None:
            # The colour in "next to a red jug" is that of a thing we have no name for.
            other = next((i for i, pair in enumerate(pairwise(gap)) if _places_another(*pair)), len(gap))
            own = COLOUR_OF.keys() - gap[other:] if not _VERBS & set(gap[other:]) else COLOUR_OF
            self.graph.mentions[mention].words += [word if word in own else f"+{word}" for word in _content(gap)]

    def _relate(self, subject: int | None, other: int | None, gap: list[str]) -> None:
        if subject is None or other is None or subject == other or {"my", "me"} & set(gap):
            return
        words = _content(gap)
        for relation in self.graph.relations:
            if {relation.subject, relation.object} == {subject, other}:
                relation.words += words if relation.subject == subject else [f"~{word}" for word in words]
                return
        self.graph.relations.append(Relation(subject, other, words))


def _split_phrase(words: list[str]) -> tuple[list[str], list[str]]:
    """The words before a name, as (those between two things, the noun phrase's own)."""
    start = len(words)
    while start:
        word = words[start - 1]
        counted = word == "of" and start > 1 and words[start - 2] in NUMBERS
        if word in _PHRASE_STOPS and not counted:
            break
        start -= 1
        if word in _DETERMINERS:
            break
    if start < len(words) and words[start] not in _DETERMINERS:
        # With no article to go by, "red and white rug" is one phrase but "is red, two rugs" is not.
        joins = [i for i in range(start, len(words)) if words[i] in _CONJUNCTIONS]
        if joins and not (joins[-1] > start and words[joins[-1] - 1] in COLOUR_OF and words[-1] in COLOUR_OF):
            start = joins[-1] + 1
    return words[:start], words[start:]


def _is_verb(tokens: list[str], at: int) -> bool:
    """As in "if you stand here" and "a lamp stands there"."""
    before = tokens[at - 1] if at else ""
    if tokens[at] in ("stands", "seats"):
        return before not in NUMBERS and before not in _DETERMINERS and not {"are", "have"} & set(tokens[:at])
    return tokens[at] == "stand" and before in ("you", "i", "we", "to", "they")


def _places_another(word: str, following: str) -> bool:
    return word in RELATIONS - {"with", "has", "have", "having", "in"} and following in _DETERMINERS


def _last_conjunction(gap: list[str]) -> int | None:
    """The last comma of "to the right of, and in front of, the desk" ends no clause."""
    last = len(gap) - 1 - (gap[-1:] == [","] and bool({"of", "to"} & set(gap[-2:])))
    return next((i for i in range(last, 0, -1) if gap[i] in ("and", ",")), None)


def _content(gap: list[str]) -> list[str]:
    """Without filler; what follows "not" is marked, so that "not next to" is learned apart from "next to"."""
    words, negated = [], False
    for word in gap:
        negated = (negated or word in _NEGATIONS) and word not in (",", "but")
        if word not in WORDS["filler"]:
            words.append(f"!{word}" if negated else word)
    return words
