"""A simulated user who has seen a labelled room and answers in plain text, one fact at a time.

It has its own fixed rules for colours and places. No model consults them when it ranks or asks.
"""

import colorsys
import math
from collections import defaultdict
from random import Random

from indexing.rooms.room import Colour, Room, RoomObject
from zoo.rooms.dialogue import Question
from zoo.rooms.names import COLOURS, NUMBER_WORDS, UNREMARKABLE, canonical, countable, everyday, indefinite, plural

DONT_KNOW, WRONG = 0.2, 0.1
PHRASES = {"beside": "next to", "on": "on", "under": "under"}
_SHRUGS = ("I don't know.", "Not sure.", "I can't remember.", "No idea, sorry.")
_COMMON = (
    "chair",
    "table",
    "door",
    "window",
    "trash can",
    "cabinet",
    "desk",
    "shelf",
    "lamp",
    "picture",
    "box",
    "couch",
)
_HUES = ((15, "red"), (40, "orange"), (70, "yellow"), (170, "green"), (255, "blue"), (300, "purple"), (345, "pink"))


class Witness:
    def __init__(self, room: Room, rng: Random, dont_know: float = DONT_KNOW, wrong: float = WRONG) -> None:
        self.rng, self.dont_know, self.wrong = rng, dont_know, wrong
        self.things: dict[str, list[RoomObject]] = defaultdict(list)
        for item in room.objects:
            if (name := everyday(canonical(item.label))) not in UNREMARKABLE:
                self.things[name].append(item)

    def answer(self, question: Question) -> str:
        """To an open question it volunteers one fact about an object drawn at random."""
        draw = self.rng.random()
        if draw < self.dont_know or not self.things:
            return self.rng.choice(_SHRUGS)
        kind, name, asked = question.kind, question.subject, question.kind not in ("probe", "explore")
        if not asked:
            name = name if name in self.things else self.rng.choice(sorted(self.things))
            kind = self.rng.choice(["colour", "beside", *["count"] * countable(name)])
        truths = self.truths(kind, name)
        if draw < self.dont_know + self.wrong:
            possible = {"exists": ["yes"], "count": list("12345"), "colour": COLOURS}.get(kind, _COMMON)
            value = self.rng.choice([v for v in (*possible, "absent") if v not in truths and v != name])
        elif truths:
            value = self.rng.choice(truths)
        else:
            return self.rng.choice(_SHRUGS)  # the room's source gives no colours
        return self._say(kind, name, value, briefly=asked and self.rng.random() < 0.5)

    def truths(self, kind: str, name: str) -> list[str]:
        """Every true answer."""
        if not (items := self.things.get(name)):
            return ["absent"]
        if kind in ("exists", "count"):
            return ["yes" if kind == "exists" else str(len(items))]
        if kind == "colour":
            return [colour_name(item.rgb) for item in items if item.rgb]
        others = {other: found for other, found in self.things.items() if other != name}
        near = [other for other, found in others.items() if any(place(a, b) == kind for a in found for b in items)]
        return near or ["nothing"]

    def _say(self, kind: str, name: str, value: str, briefly: bool) -> str:
        if value == "absent":
            short, long = "No." if kind == "exists" else "There isn't one.", f"There is no {name}."
        elif kind == "exists":
            short, long = "Yes.", f"Yes, there is {indefinite(name)}."
        elif kind == "count":
            number = NUMBER_WORDS[int(value)] if int(value) < len(NUMBER_WORDS) else value
            short, long = (
                f"{number}.",
                f"There is one {name}." if value == "1" else f"There are {number} {plural(name)}.",
            )
        elif kind == "colour":
            short, long = f"{value}.", f"The {name} is {value}."
        else:
            thing = value if value == "nothing" else indefinite(value)
            short, long = f"{thing}.", f"There is {thing} {PHRASES[kind]} the {name}."
        return short.capitalize() if briefly else long


def place(item: RoomObject, anchor: RoomObject) -> str | None:
    """Whether `item` is on, under or beside `anchor`."""
    gaps = [abs(item.center[i] - anchor.center[i]) - (item.size[i] + anchor.size[i]) / 2 for i in range(3)]
    apart = math.hypot(max(gaps[0], 0), max(gaps[1], 0))
    if _rests_on(item, anchor):
        return "on"
    if _rests_on(anchor, item) or (apart < 0.05 and gaps[2] > -0.1 and item.center[2] < anchor.center[2]):
        return "under"
    return "beside" if apart < 0.5 and gaps[2] < 0 else None


def _rests_on(item: RoomObject, base: RoomObject) -> bool:
    within = all(abs(item.center[i] - base.center[i]) < base.size[i] / 2 for i in range(2))
    underside = item.center[2] - item.size[2] / 2 - base.center[2]
    smaller = item.size[0] * item.size[1] < base.size[0] * base.size[1]
    return within and smaller and -0.1 < underside < base.size[2] / 2 + 0.15


def colour_name(rgb: Colour) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    hue *= 360
    if value < 0.22 or (saturation < 0.2 and value < 0.3):
        return "black"
    if saturation < 0.13 or (saturation < 0.2 and value < 0.65):
        return "white" if value > 0.75 else "gray"
    if 12 < hue < 55 and (value < 0.75 or saturation < 0.5):
        return "beige" if value > 0.6 and saturation < 0.45 else "brown"
    name = next((name for limit, name in _HUES if hue < limit), "red")
    return "pink" if name == "red" and saturation < 0.4 and value > 0.7 else name
