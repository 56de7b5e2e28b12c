"""How each kind of room is furnished, and how many of each the built-in gallery holds."""

from collections.abc import Callable
from functools import cache
from random import Random

from indexing.rooms.generated.catalogue import BOARDS, CARPETS, TILES
from indexing.rooms.generated.groups import (
    bed,
    hang,
    kitchen_run,
    openings,
    ornaments,
    scatter,
    seated_table,
    seating,
    workplace,
)
from indexing.rooms.generated.plan import FAR_WALLS, Plan
from indexing.rooms.room import Room


def bedroom(rng: Random) -> Plan:
    plan = Plan(rng, 4.3, 4.0, BOARDS + CARPETS)
    wall = rng.choice(FAR_WALLS)
    if plan.chance(0.22):
        for along in (0.05, 0.95):
            bed(plan, 0.98, wall, along)
    else:
        bed(plan, rng.choice((1.0, 1.45, 1.6, 1.8)), wall, rng.uniform(0.35, 0.65))
    scatter(plan, ("wardrobe", 0.55))
    openings(plan, rng.choice((0, 1, 1, 2)), curtains=0.6)
    if plan.chance(0.5):
        workplace(plan, rng.choice(("chair", "office chair")))
    scatter(plan, ("dresser", 0.55), ("bookshelf", 0.25), ("armchair", 0.25), ("plant", 0.3), ("guitar", 0.18))
    scatter(plan, ("laundry basket", 0.25), ("suitcase", 0.2), ("backpack", 0.2), ("shoes", 0.25))
    hang(plan, ("mirror", 0.3), ("tv", 0.15), ("clock", 0.15), ("picture", 0.3))
    return plan


def living_room(rng: Random) -> Plan:
    plan = Plan(rng, 4.9, 4.5, BOARDS * 2 + CARPETS)
    seating(plan, rng.choice(FAR_WALLS), television=0.7)
    scatter(plan, ("fireplace", 0.3), ("piano", 0.22))
    openings(plan, rng.choice((1, 1, 2)), curtains=0.6)
    scatter(plan, ("bookshelf", 0.5), ("plant", 0.6), ("cabinet", 0.35), ("ottoman", 0.3), ("guitar", 0.15))
    hang(plan, ("picture", 0.4), ("clock", 0.25), ("mirror", 0.15))
    return plan


def kitchen(rng: Random) -> Plan:
    plan = Plan(rng, 4.55, 4.0, TILES + BOARDS[:2])
    units = ["sink", "stove", "top"]
    rng.shuffle(units)
    kitchen_run(plan, 1, ["top", *units])
    kitchen_run(plan, 0, [*rng.sample(("top", "dishwasher", "top"), rng.randint(0, 2)), "refrigerator"])
    if plan.chance(0.55):
        table = plan.new("round table", 0.95, 0.95) if plan.chance(0.5) else plan.new("table", 1.3, 0.8)
        ornaments(plan, seated_table(plan, table, "chair", 0.62, 0.64), "bowl", "vase", "bottle")
    elif plan.chance(0.7):
        island = plan.in_middle(plan.new("kitchen cabinets", 1.6, 0.7), 0.6, 0.55)
        ornaments(plan, plan.on(island, plan.new("kitchen counter", 1.6, 0.7), 0), "bowl", "bottle")
        for right in rng.choice(((-0.4, 0.4), (-0.55, 0, 0.55))):
            plan.before(island, plan.new("stool"), 0.08, right)
    openings(plan, rng.choice((0, 1, 1)))
    scatter(plan, ("trash can", 0.7), ("recycling bin", 0.3), ("plant", 0.2), ("shelf", 0.15))
    hang(plan, ("clock", 0.35), ("picture", 0.2))
    return plan


def bathroom(rng: Random) -> Plan:
    plan = Plan(rng, 3.0, 2.7, TILES)
    wall = rng.choice(FAR_WALLS)
    tub = plan.at_wall(plan.new("bathtub"), wall=wall, along=0, clear=0.3) if plan.chance(0.6) else None
    if tub and plan.chance(0.6):
        plan.near(tub, plan.new("shower curtain"), (0.35 - tub.width / 2) * (2 * wall - 1), 0.43, z=0.15)
    if not tub or plan.chance(0.15):
        plan.at_wall(plan.new("shower"), wall=wall, along=0)
    vanity = plan.at_wall(plan.new("bathroom vanity", rng.choice((0.7, 0.9, 1.3))), wall=1 - wall, along=0.95)
    for right in (-0.9, 0.9) if vanity and vanity.width > 1.2 else (0,):
        plan.on(vanity, plan.new("sink"), right)
    plan.above(vanity, plan.new("mirror"), z=1.15)
    toilet = plan.at_wall(plan.new("toilet"), wall=wall, along=0.92) or plan.at_wall(plan.new("toilet"))
    plan.beside(toilet, plan.new("toilet paper"), 1 - 2 * wall, gap=0.08, z=0.65)
    if plan.chance(0.6):
        plan.in_middle(plan.new("rug", 0.85, 0.55), 0.52, 0.55)
    openings(plan, rng.choice((0, 0, 1)))
    hang(plan, ("towel", 0.9), ("towel", 0.5), ("picture", 0.15))
    scatter(plan, ("trash can", 0.65), ("laundry basket", 0.25), ("washing machine", 0.15), ("plant", 0.15))
    return plan


def office(rng: Random) -> Plan:
    desks = rng.choice((1, 1, 2, 2, 3, 4))
    plan = Plan(rng, 3.3 + 0.45 * desks, 3.1 + 0.35 * desks, CARPETS + BOARDS[:2])
    for _ in range(desks):
        workplace(plan)
    openings(plan, rng.choice((0, 1, 2)), curtains=0.15)
    hang(plan, ("whiteboard", 0.5))
    scatter(plan, ("bookshelf", 0.55), ("file cabinet", 0.5), ("couch", 0.2), ("copier", 0.2), ("plant", 0.4))
    if plan.chance(0.45):
        plan.on(plan.at_wall(plan.new("cabinet")), plan.new("printer"))
    scatter(plan, ("trash can", 0.5), ("recycling bin", 0.25), ("box", 0.3))
    hang(plan, ("clock", 0.3), ("picture", 0.3))
    return plan


def dining_room(rng: Random) -> Plan:
    plan = Plan(rng, 4.6, 4.0, BOARDS)
    table = plan.new("round table", 1.25, 1.25) if plan.chance(0.35) else plan.new("table", rng.uniform(1.5, 2.3))
    ornaments(plan, seated_table(plan, table, "chair"), "vase", "bowl", "bottle")
    if plan.chance(0.5):
        plan.near(table, plan.new("rug", table.width + 1.1, 2.3), 0, 0, loose=True)
    scatter(plan, ("cabinet", 0.8), ("fireplace", 0.2), ("piano", 0.15))
    openings(plan, rng.choice((1, 2)), curtains=0.7)
    scatter(plan, ("plant", 0.6), ("shelf", 0.25))
    hang(plan, ("picture", 0.8), ("mirror", 0.3), ("clock", 0.3))
    return plan


def conference_room(rng: Random) -> Plan:
    plan = Plan(rng, 5.6, 4.2, CARPETS)
    table = seated_table(plan, plan.new("table", rng.uniform(2.2, 3.6), 1.2), rng.choice(("office chair", "chair")))
    ornaments(plan, table, "laptop", "bottle", "books")
    hang(plan, ("whiteboard", 0.8), ("tv", 0.65))
    openings(plan, rng.choice((0, 1, 2, 3)))
    scatter(plan, ("trash can", 0.6), ("recycling bin", 0.4), ("plant", 0.4), ("cabinet", 0.3))
    hang(plan, ("clock", 0.5), ("picture", 0.3))
    return plan


def classroom(rng: Random) -> Plan:
    plan = Plan(rng, 6.0, 5.6, TILES + BOARDS[:2])
    plan.at_wall(plan.new(rng.choice(("blackboard", "whiteboard")), 2.6), z=0.9, wall=1, along=0.5)
    ornaments(plan, plan.in_middle(plan.new("table", 1.4, 0.7), 0.3, 0.18), "laptop", "books")
    columns = rng.choice((2, 3))
    for row in range(rng.choice((2, 3))):
        for column in range(columns):
            place = 0.1 + 0.8 * (column + 0.5) / columns, 0.38 + 0.21 * row
            desk = plan.in_middle(plan.new("desk", 3.0 / columns, 0.5), *place)
            for right in (-0.35, 0.35) if columns == 2 else (0,):
                plan.before(desk, plan.new("chair"), 0, right)
    openings(plan, rng.choice((1, 2, 3)))
    scatter(plan, ("bookshelf", 0.5), ("trash can", 0.7), ("backpack", 0.6), ("piano", 0.15))
    hang(plan, ("clock", 0.8), ("picture", 0.5))
    return plan


def library(rng: Random) -> Plan:
    plan = Plan(rng, 5.2, 4.6, BOARDS + CARPETS)
    for wall in FAR_WALLS:
        shelf = plan.at_wall(plan.new("bookshelf"), wall=wall, along=0.15)
        for _ in range(rng.randint(1, 3)):
            shelf = plan.beside(shelf, plan.new("bookshelf"), 2 * wall - 1, gap=0)
    table = seated_table(plan, plan.new(rng.choice(("table", "round table"))), "chair", 0.52, 0.52)
    ornaments(plan, table, "lamp", "books", "laptop")
    openings(plan, rng.choice((0, 1)))
    scatter(plan, ("armchair", 0.7), ("armchair", 0.4), ("plant", 0.5), ("end table", 0.4), ("copier", 0.2))
    return plan


def laundry_room(rng: Random) -> Plan:
    plan = Plan(rng, 3.5, 2.9, TILES)
    machine = plan.at_wall(plan.new("washing machine"), wall=1, along=0.05)
    ornaments(plan, machine, "bottle", "box")
    for _ in range(rng.randint(1, 3)):
        machine = plan.beside(machine, plan.new("washing machine"), 1, gap=0.02)
    if plan.chance(0.5):
        plan.on(plan.at_wall(plan.new("cabinet", height=0.8)), plan.new("sink"), 0)
    scatter(plan, ("shelf", 0.6))
    openings(plan, rng.choice((0, 1)))
    scatter(plan, ("laundry basket", 1), ("laundry basket", 0.5), ("bench", 0.3), ("trash can", 0.5), ("box", 0.4))
    hang(plan, ("towel", 0.5), ("clock", 0.2))
    return plan


def game_room(rng: Random) -> Plan:
    plan = Plan(rng, 5.4, 4.7, BOARDS + CARPETS)
    plan.in_middle(plan.new("pool table"), 0.54, 0.56)
    scatter(plan, ("couch", 0.7), ("refrigerator", 0.3), ("piano", 0.2))
    hang(plan, ("tv", 0.6))
    openings(plan, rng.choice((0, 1, 2)), curtains=0.3)
    scatter(plan, ("stool", 0.8), ("stool", 0.6), ("armchair", 0.4), ("guitar", 0.4), ("plant", 0.4))
    hang(plan, ("picture", 0.7), ("clock", 0.3))
    return plan


def gym(rng: Random) -> Plan:
    plan = Plan(rng, 4.6, 4.2, CARPETS + BOARDS[:2])
    machine = plan.at_wall(plan.new("treadmill"), wall=1, along=0.3)
    for _ in range(rng.randint(0, 2)):
        machine = plan.beside(machine, plan.new("treadmill"), 1, gap=0.3)
    plan.at_wall(plan.new("mirror", 1.8, height=1.5), z=0.5, wall=0)
    plan.in_middle(plan.new("rug", 1.8, 0.7), 0.5, 0.72)
    openings(plan, rng.choice((0, 1, 2)))
    scatter(plan, ("ball", 1), ("ball", 0.5), ("bench", 0.8), ("shelf", 0.4), ("shoes", 0.5))
    hang(plan, ("tv", 0.5), ("towel", 0.6), ("clock", 0.5))
    return plan


def studio(rng: Random) -> Plan:
    plan = Plan(rng, 6.2, 5.2, BOARDS)
    kitchen_run(plan, 1, ["refrigerator", "sink", "stove", "top"])
    bed(plan, rng.choice((1.0, 1.45)), 0, 0.85)
    seating(plan, 2, television=0, along=0.7)
    openings(plan, rng.choice((1, 2)), curtains=0.5)
    if plan.chance(0.6):
        workplace(plan)
    scatter(plan, ("wardrobe", 0.4), ("plant", 0.6), ("trash can", 0.5), ("guitar", 0.3), ("suitcase", 0.25))
    return plan


KINDS: dict[Callable[[Random], Plan], int] = {
    bedroom: 46, living_room: 36, kitchen: 28, bathroom: 28, office: 30, dining_room: 14, conference_room: 12,
    classroom: 8, library: 8, laundry_room: 8, game_room: 7, gym: 5, studio: 10,
}  # fmt: skip


@cache
def generate_rooms(seed: int = 0) -> tuple[Room, ...]:
    """240 rooms, the same for the same seed. Seed 0 is the built-in gallery."""
    kinds = [kind for kind, count in KINDS.items() for _ in range(count)]
    Random(seed).shuffle(kinds)
    return tuple(
        Room(
            f"room-{number:03}",
            kind(Random(f"{seed}/{number}")).objects(),
            scene_type=kind.__name__.replace("_", " ").capitalize(),
        )
        for number, kind in enumerate(kinds, start=1)
    )
