"""Template descriptions of generated rooms. They teach clean colours, counts and lists of things, which the
descriptions of dim scans hardly cover. Seed 0, the built-in gallery, is never used."""

from dataclasses import replace
from random import Random

from indexing.rooms.generated.kinds import generate_rooms
from indexing.rooms.room import Room, RoomObject
from zoo.datasets.rooms import Description
from zoo.evaluation.rooms_witness import colour_name, place
from zoo.rooms.names import ALIASES, NUMBER_WORDS, PLACES, canonical, countable, everyday, plural

_WORDINGS = {
    "on": ("on", "on top of", "sitting on"),
    "under": ("under", "below", "beneath"),
    "beside": ("next to", "beside", "by", "near"),
    "above": ("above", "over"),
}


def generated_descriptions(rooms: int, texts_per_room: int = 16) -> list[tuple[Room, list[Description]]]:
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
    clauses = [_clause(item, room, rng) for item in picked]
    kind = (room.scene_type or "").lower()
    opening = f"a {kind} with" if ALIASES.get(kind, kind) in PLACES and rng.random() < 0.4 else "there is"
    text = f"{opening} {rng.choice([', ', ' and ', '. there is ']).join(clauses)}."
    return Description(room.id, text, "generated", picked[0].id if opening == "there is" else None, len(text.split()))


def _clause(item: RoomObject, room: Room, rng: Random) -> str:
    name = canonical(item.label)
    name = everyday(name) if rng.random() < 0.3 else name
    colour = f"{colour_name(item.rgb)} " if item.rgb and rng.random() < 0.7 else ""
    if name in ("wall", "floor"):
        return f"{colour}walls" if name == "wall" else f"a {colour}floor"
    count = sum(everyday(canonical(other.label)) == everyday(name) for other in room.objects)
    several = countable(name) and 1 < count < len(NUMBER_WORDS) and rng.random() < 0.6
    phrase = f"{NUMBER_WORDS[count]} {colour}{plural(name)}" if several else f"a {colour}{name}"
    anchors = [
        (kind, other)
        for other in room.objects
        if other.label not in (item.label, "wall", "floor", "ceiling")
        and (kind := place(item, other) or ("above" if place(other, item) == "under" else None))
    ]
    if not anchors or rng.random() < 0.5:
        return phrase
    kind, anchor = rng.choice(anchors)
    anchor_colour = f"{colour_name(anchor.rgb)} " if anchor.rgb and rng.random() < 0.3 else ""
    return f"{phrase} {rng.choice(_WORDINGS[kind])} a {anchor_colour}{canonical(anchor.label)}"
