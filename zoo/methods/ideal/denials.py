"""Takes "no window" out of a dialogue. An encoder reads it as "window", which attracts the very rooms ruled out."""

import re

from zoo.rooms.dialogue import Dialogue, Turn
from zoo.rooms.names import COMMON_NAMES, find_names, tokenize

# A denial that ends its clause is about the whole room; "no chair next to the desk" is not, and stays.
_DENIAL = re.compile(
    r"(?:\b(?:and|but|with|it has|there(?:'s| is| are| was| were))\s)*"
    r"\b(?:no|without|(?:there (?:is|are|was|were)|(?:i |it )?(?:do|does|did))(?:n'?t| not)(?: have| see)?)"
    r"\s(?:an?\s|any\s)?"
    r"(?P<things>[\w -]{1,60}?)(?: in (?:it|the room|this room)| here| at all)?(?=\s?(?:[.,;!]|$)| and | but )",
    re.IGNORECASE,
)


def without_denials(dialogue: Dialogue) -> tuple[Dialogue | None, list[str]]:
    """What is left, if anything, and the things denied."""
    denied: list[str] = []

    def take(found: re.Match[str]) -> str:
        things = re.split(r" n?or (?:an? )?", found["things"].lower())
        if not all(map(_is_one_thing, things)):
            return found.group()
        denied.extend(things)
        return ""

    turns = [Turn(dialogue.text), *dialogue.turns]
    rest = [
        Turn(_DENIAL.sub(take, " ".join(turn.answer.replace("\u2019", "'").split())), turn.question) for turn in turns
    ]
    if not denied:
        return dialogue, []
    rest = [turn for turn in rest if re.search(r"\w", turn.answer)]
    return Dialogue(rest[0].answer, tuple(rest[1:])) if rest else None, list(dict.fromkeys(denied))


def _is_one_thing(phrase: str) -> bool:
    """A name, perhaps after one adjective."""
    tokens = tokenize(phrase)
    found = find_names(tokens, COMMON_NAMES)
    return (
        len(found) == 1 and found[0][0] <= 1 and found[0][1] == len(tokens) and tokens[0] not in ("other", "the", "a")
    )
