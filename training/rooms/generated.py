"""Template descriptions of generated rooms. They teach clean colours, counts and lists of things, which the
descriptions of dim scans hardly cover. Seed 0, the built-in gallery, is never used."""

from dataclasses import replace
from random import Random

from indexing.rooms.generated.kinds import generate_rooms
from indexing.rooms.room import Room, RoomObject
from training.rooms.colour_words import colour_words
from zoo.datasets.rooms import Description
from zoo.evaluation.rooms_witness import place
from zoo.rooms.names import ALIASES, NUMBER_WORDS, PLACES, canonical, countable, everyday, indefinite, plural

_WORDINGS = {
    "on": ("on", "on top of", "sitting on"),
    "under": ("under", "below", "beneath"),
    "beside": ("next to", "beside", "by", "near"),
    "above": ("above", "over"),
}
_SHELL = ("wall", "floor", "ceiling")
_OPENINGS = ("there is", "there is", "i remember", "the room has", "i saw", "a room with", "")
_OTHER_WORDS = {name: [alias for alias in ALIASES if ALIASES[alias] == name][:2] for name in ALIASES.values()}


def generated_descriptions(rooms: int, texts_per_room: int = 10) -> list[tuple[Room, list[Description]]]:
    chosen: list[Room] = []
    for seed in range(1, rooms + 1):
        if len(chosen) < rooms:
            chosen += [replace(room, id=f"generated-{seed}-{room.id}") for room in generate_rooms(seed)]
    return [
        (room, [describe(room, Random(f"{room.id}/{n}")) for n in range(texts_per_room)]) for room in chosen[:rooms]
    ]


def describe(room: Room, rng: Random) -> Description:
    """One to three things, the larger ones more often, each alone or placed by another."""
    things = [item for item in room.objects if item.label not in ("ceiling", "wall")]
    things += [item for item in room.objects if item.label == "wall"][:1]
    picked = rng.choices(things, [min(max(item.size), 1.5) for item in things], k=rng.randint(1, 3))
    picked = list({item.label: item for item in picked}.values())
    kind = (room.scene_type or "").lower()
    named = ALIASES.get(kind, kind) in PLACES and rng.random() < 0.35
    if not named and rng.random() < 0.3:
        text = " ".join(_sentence(item, room, rng) for item in picked)
    else:
        listed = rng.choice([", ", " and ", ". there is "]).join(_phrase(item, room, rng) for item in picked)
        text = f"{f'{indefinite(kind)} with' if named else rng.choice(_OPENINGS)} {listed}.".strip()
    return Description(room.id, text, "generated", None if named else picked[0].id, len(text.split()))


def _sentence(item: RoomObject, room: Room, rng: Random) -> str:
    said = [colour_words(item.rgb, rng)] if item.rgb else []
    said += [where] if (where := _where(item, room, rng)) else []
    return f"the {_name(item, rng)} is {' and '.join(said) or 'there'}."


def _phrase(item: RoomObject, room: Room, rng: Random) -> str:
    name = _name(item, rng)
    colour = f"{colour_words(item.rgb, rng)} " if item.rgb and rng.random() < 0.7 else ""
    if name in ("wall", "floor"):
        return f"{colour}walls" if name == "wall" else f"a {colour}floor"
    count = sum(everyday(canonical(other.label)) == everyday(canonical(item.label)) for other in room.objects)
    if countable(name) and 1 < count < len(NUMBER_WORDS) and rng.random() < 0.6:
        phrase = f"{NUMBER_WORDS[count]} {colour}{plural(name)}"
    else:
        phrase = f"a {_size(item, rng)}{colour}{name}"
    return f"{phrase} {_where(item, room, rng)}".strip()


def _name(item: RoomObject, rng: Random) -> str:
    name = canonical(item.label)
    return rng.choice([name, name, name, everyday(name), *_OTHER_WORDS.get(name, ())])


def _size(item: RoomObject, rng: Random) -> str:
    if item.label == "bed" and rng.random() < 0.5:
        return rng.choice(("single ", "small ") if min(item.size[:2]) < 1.2 else ("double ", "large ", "big "))
    return ""


def _where(item: RoomObject, room: Room, rng: Random) -> str:
    anchors = [
        (kind, other)
        for other in room.objects
        if other.label not in (item.label, *_SHELL)
        and (kind := "above" if place(item, other) != "on" and place(other, item) == "under" else place(item, other))
    ]
    if not anchors or item.label in _SHELL or rng.random() < 0.5:
        return ""
    kind, anchor = rng.choice(anchors)
    colour = f"{colour_words(anchor.rgb, rng)} " if anchor.rgb and rng.random() < 0.3 else ""
    return f"{rng.choice(_WORDINGS[kind])} {rng.choice(('a', 'the'))} {colour}{_name(anchor, rng)}"
