"""Pieces that go together, such as a desk with its chair and screens."""

from indexing.rooms.generated.catalogue import STEEL
from indexing.rooms.generated.plan import Piece, Plan


def scatter(plan: Plan, *options: tuple[str, float]) -> None:
    """Each label, with its probability, somewhere along a wall."""
    for label, probability in options:
        if plan.chance(probability):
            piece = plan.at_wall(plan.new(label, odd=True), clear=0.35)
            if label in ("cabinet", "dresser", "end table"):
                ornaments(plan, piece, "lamp", "vase", "books", "plant")


def hang(plan: Plan, *options: tuple[str, float]) -> None:
    heights = {"clock": 1.9, "towel": 0.85, "whiteboard": 0.95, "tv": 1.1}
    for label, probability in options:
        if plan.chance(probability):
            plan.at_wall(plan.new(label, odd=True), z=heights.get(label, 1.3), clear=0.3)


def ornaments(plan: Plan, surface: Piece | None, *labels: str) -> None:
    for label in plan.rng.sample(labels, plan.rng.randint(1, 2)):
        plan.on(surface, plan.new(label, 0.28, 0.28, 0.4) if label == "plant" else plan.new(label, odd=True))


def openings(plan: Plan, windows: int, curtains: float = 0) -> None:
    if not any(plan.at_wall(plan.new("door"), clear=clear) for clear in (0.7, 0.7, 0.4)):
        plan.at_wall(plan.new("door", 0.7), clear=0.3)
    dressed = plan.chance(curtains)
    for _ in range(windows):
        window = plan.at_wall(plan.new("window"), z=1.02, clear=0.3)
        for side in (-1, 1) if dressed else ():
            if not plan.beside(window, plan.new("curtain"), side, gap=0, z=0.2):
                plan.beside(window, plan.new("curtain", height=1.3), side, gap=0, z=1.01)
        if plan.chance(0.3):
            plan.above(window, plan.new("radiator"), z=0.12)


def bed(plan: Plan, width: float, wall: int, along: float) -> None:
    frame = plan.at_wall(plan.new("bed", width), wall=wall, along=along, clear=0.4)
    for right in (-width / 4, width / 4) if width > 1.2 else (0,):
        plan.near(frame, plan.new("pillow", depth=0.4, height=0.17), right, -0.68, z=0.54, loose=True)
    lamps = plan.chance(0.7)
    for side in plan.rng.sample((-1, 1), 2 if width > 1.2 and plan.chance(0.7) else 1):
        stand = plan.beside(frame, plan.new("nightstand"), side)
        plan.on(stand, plan.new("lamp" if lamps else "books"), 0)
    if plan.chance(0.5):
        plan.above(frame, plan.new("picture", odd=True), z=1.35)
    if plan.chance(0.35):
        plan.near(frame, plan.new("rug", width + 0.7, 1.5), 0, 0.8, loose=True)
    if width > 1.2 and plan.chance(0.25):
        plan.before(frame, plan.new("bench"), 0.08)


def workplace(plan: Plan, seat: str = "office chair") -> None:
    desk = plan.at_wall(plan.new("desk"), clear=0.75)
    plan.before(desk, plan.new(seat), 0.02, plan.rng.uniform(-0.2, 0.2))
    screens = plan.rng.choice((0, 1, 1, 2))
    for right in ((), (0,), (-0.85, 0.85))[screens]:
        plan.on(desk, plan.new("monitor", 0.52), right, -0.7)
    plan.on(desk, plan.new("keyboard" if screens else "laptop"), 0, 0.6)
    if screens < 2:
        plan.on(desk, plan.new(plan.rng.choice(("lamp", "books", "bottle"))), plan.rng.choice((-1, 1)), -0.6)
    if plan.chance(0.6):
        neighbour = plan.rng.choice(("computer tower", "trash can", "file cabinet", "backpack"))
        plan.beside(desk, plan.new(neighbour), plan.rng.choice((-1, 1)))


def seating(plan: Plan, wall: int, television: float, along: float = 0.5) -> None:
    couch = plan.at_wall(plan.new("couch"), wall=wall, along=along, clear=1.1)
    if couch is None:
        return
    for side in plan.rng.sample((-1, 1), plan.rng.randint(0, 2)):
        cushion = plan.new("pillow", 0.42, 0.17, 0.36)
        plan.near(couch, cushion, side * (couch.width / 2 - 0.48), -0.02, z=0.45, loose=True)
    if plan.chance(0.85):
        ornaments(plan, plan.before(couch, plan.new("coffee table"), 0.4), "books", "bowl", "vase", "laptop")
    if plan.chance(0.65):
        plan.near(couch, plan.new("rug"), 0, 1.15, loose=True)
    for side in plan.rng.sample((-1, 1), plan.rng.randint(0, 2)):
        plan.near(couch, plan.new("armchair"), side * 1.4, 1.25, turn=side)
    side = plan.rng.choice((-1, 1))
    if plan.chance(0.6):
        ornaments(plan, plan.beside(couch, plan.new("end table"), side), "lamp", "plant")
    if plan.chance(0.45):
        plan.beside(couch, plan.new("lamp", 0.4, 0.4, 1.6), -side)
    if plan.chance(0.55):
        plan.above(couch, plan.new("picture", 1.2, height=0.7, odd=True), z=1.25)
    if plan.chance(television):
        plan.on(plan.at_wall(plan.new("tv stand"), wall=wall + 2, along=along), plan.new("tv"), 0)


def seated_table(plan: Plan, table: Piece, seat: str, x: float = 0.5, y: float = 0.5) -> Piece | None:
    if not plan.in_middle(table, x, y):
        return None
    per_side = 1 if table.label == "round table" else max(1, int(table.width / 0.7))
    for side in (-1, 1):
        for place in range(per_side):
            chair = plan.new(seat)
            right = ((place + 0.5) / per_side - 0.5) * table.width
            plan.near(table, chair, right, side * (table.depth + chair.depth) / 2, turn=1 + side)
    for side in (-1, 1) if table.label == "round table" or plan.chance(0.4) else ():
        chair = plan.new(seat)
        plan.near(table, chair, side * (table.width + chair.depth) / 2, 0, turn=side)
    return table


def kitchen_run(plan: Plan, wall: int, units: list[str]) -> None:
    """Appliances and cupboards side by side, from the far corner outwards."""
    last = None
    for unit in units:
        piece = plan.new("kitchen cabinets", plan.rng.uniform(0.8, 1.1)) if unit in ("sink", "top") else plan.new(unit)
        side = 1 if last and last.facing in (1, 2) else -1
        last = plan.beside(last, piece, side, gap=0) if last else plan.at_wall(piece, 0, 0.7, wall, 0.38 * (1 - wall))
        if not (last := last or plan.at_wall(piece, clear=0.7)):  # what the wall has no room for stands elsewhere
            continue
        plan.keep_clear(last, 0.7)
        if piece.label != "kitchen cabinets":
            continue
        counter = plan.on(last, plan.new("kitchen counter", last.width, last.depth), 0)
        if unit == "sink":
            sink = plan.new("sink")
            sink.rgb = STEEL
            plan.on(counter, sink, 0)
        else:
            ornaments(plan, counter, "microwave", "coffee maker", "toaster", "bowl", "bottle")
            plan.above(last, plan.new("kitchen cabinets", last.width, 0.34, 0.7), z=1.48)
