"""Beds, seats, tables and storage."""

from indexing.rooms.furniture.kit import ACCENTS, DARK, METAL, WHITE, WOOD, Kit, shape


@shape("bed", "mattress")
def bed(k: Kit) -> None:
    k.legs(0.12, WOOD, 0.08)
    k.box(0, 1, 0.02, 1, 0.12, 0.3, WOOD)
    k.pad(0, 1, 0, 0.04, 0.1, 1, WOOD)
    k.pad(0.03, 0.97, 0.04, 0.98, 0.28, 0.53, WHITE)
    k.pad(0, 1, 0.32, 0.995, 0.24, 0.57)
    k.pad(0, 1, 0.29, 0.41, 0.3, 0.6, k.tone(0.45))
    for x0, x1 in ((0.12, 0.42), (0.58, 0.88)) if k.width > 1.2 else ((0.28, 0.72),):
        k.pad(x0, x1, 0.08, 0.24, 0.52, 0.64, WHITE)  # within any pillow that is an object of its own


@shape("couch", "sofa", "armchair", "sofa chair", "futon", "loveseat")
def couch(k: Kit) -> None:
    arm, seats = min(0.2, 0.18 / k.width), max(1, round((k.width - 0.36) / 0.66))
    k.legs(0.1, DARK, inset=0.05)
    k.pad(0.01, 0.99, 0.02, 0.96, 0.08, 0.36, k.tone(-0.12))
    k.pad(0.02, 0.98, 0, 0.2, 0.1, 0.9, k.tone(-0.08))
    for x in (0, 1 - arm):
        k.pad(x, x + arm, 0.02, 0.98, 0.08, 0.72)
    for seat in range(seats):
        x0, x1 = (arm + (1 - 2 * arm) * edge / seats for edge in (seat, seat + 1))
        k.pad(x0, x1, 0.25, 1, 0.34, 0.55, k.tone(0.06))
        k.pad(x0, x1, 0.14, 0.38, 0.52, 1, k.tone(0.03))


@shape("chair", "seat")
def chair(k: Kit) -> None:
    k.legs(0.47, k.tone(-0.2), 0.04, 0.05)
    k.pad(0, 1, 0.04, 1, 0.46, 0.53)
    for x in (0.05, 0.86):
        k.box(x, x + 0.09, 0.04, 0.13, 0.47, 0.98, k.tone(-0.2))
    k.box(0.03, 0.97, 0.05, 0.15, 0.82, 1)
    k.box(0.1, 0.9, 0.05, 0.12, 0.65, 0.73)


@shape("office chair")
def office_chair(k: Kit) -> None:
    k.box(0.03, 0.97, 0.46, 0.54, 0.04, 0.08, DARK)
    k.box(0.46, 0.54, 0.03, 0.97, 0.04, 0.08, DARK)
    for x, y in ((0.02, 0.45), (0.88, 0.45), (0.45, 0.02), (0.45, 0.88)):
        k.rod(x, x + 0.1, y, y + 0.1, 0, 0.05, DARK)
    k.rod(0.45, 0.55, 0.45, 0.55, 0.08, 0.42, METAL)
    k.pad(0.1, 0.9, 0.14, 0.95, 0.4, 0.5)
    k.box(0.44, 0.56, 0.03, 0.1, 0.42, 0.7, DARK)
    k.pad(0.13, 0.87, 0.06, 0.2, 0.54, 1)
    for x in (0.02, 0.89):
        k.box(x, x + 0.09, 0.25, 0.75, 0.64, 0.67, DARK)
        k.box(x + 0.02, x + 0.08, 0.42, 0.5, 0.44, 0.64, DARK)


@shape("stool")
def stool(k: Kit) -> None:
    k.legs(0.92, k.tone(-0.3), 0.035, 0.15)
    k.box(0.17, 0.83, 0.17, 0.83, 0.35, 0.38, k.tone(-0.3))
    k.tube(0, 1, 0, 1, 0.9, 1)


@shape("ottoman", "footrest")
def ottoman(k: Kit) -> None:
    k.legs(0.15, DARK, inset=0.1)
    k.pad(0.02, 0.98, 0.02, 0.98, 0.12, 0.7, k.tone(-0.1))
    k.pad(0, 1, 0, 1, 0.66, 1)


@shape("table", "bench", "stand")
def table(k: Kit) -> None:
    top = 1 - min(0.2, 0.045 / k.height)
    k.legs(top, k.tone(-0.15), 0.06, 0.04)
    k.box(0.05, 0.95, 0.05, 0.95, top - 0.08, top, k.tone(-0.2))
    k.box(0, 1, 0, 1, top, 1)


@shape("round table")
def round_table(k: Kit) -> None:
    k.tube(0.25, 0.75, 0.25, 0.75, 0, 0.05, k.tone(-0.2))
    k.tube(0.44, 0.56, 0.44, 0.56, 0.05, 0.94, k.tone(-0.2))
    k.tube(0, 1, 0, 1, 0.94, 1)


@shape("desk")
def desk(k: Kit) -> None:
    k.legs(0.94, k.tone(-0.25))
    k.box(0, 1, 0, 1, 0.94, 1)
    k.box(0.7, 0.98, 0.04, 0.92, 0.3, 0.94, k.tone(-0.25))
    for z in (0.32, 0.53, 0.74):
        k.box(0.71, 0.97, 0.92, 0.975, z, z + 0.18)
        k.box(0.8, 0.88, 0.975, 1, z + 0.09, z + 0.11, k.contrast)


@shape("pool table")
def pool_table(k: Kit) -> None:
    k.legs(0.7, WOOD, 0.16, 0.07)
    k.box(0.01, 0.99, 0.02, 0.98, 0.68, 0.92, WOOD)
    k.box(0.04, 0.96, 0.07, 0.93, 0.92, 0.93)
    for x0, x1, y0, y1 in ((0, 1, 0, 0.08), (0, 1, 0.92, 1), (0, 0.045, 0.08, 0.92), (0.955, 1, 0.08, 0.92)):
        k.box(x0, x1, y0, y1, 0.9, 0.98, WOOD)
    for x in (0.035, 0.475, 0.915):
        for y in (0.06, 0.85):
            k.tube(x, x + 0.05, y, y + 0.09, 0.92, 0.94, DARK)
    for colour in ACCENTS:
        x, y = k.random.uniform(0.15, 0.8), k.random.uniform(0.2, 0.75)
        k.ball(x, x + 0.028, y, y + 0.05, 0.93, 1, colour)


def _carcass(k: Kit) -> None:
    k.box(0.005, 0.995, 0, 0.9, 0, 0.96, k.tone(-0.3))
    k.box(0, 1, 0, 0.97, 0.96, 1)
    for x in (0, 0.99):
        k.box(x, x + 0.01, 0, 0.9, 0, 0.96)


@shape("cabinet", "wardrobe", "closet", "cupboard", "vanity", "armoire", "wardrobe closet", "kitchen island")
def cabinet(k: Kit) -> None:
    _carcass(k)
    k.fronts(max(1, round(k.width / 0.52)), 1, 0.06, 0.96)


@shape("dresser", "nightstand", "night stand", "file cabinet", "drawer", "chest", "tv stand")
def drawers(k: Kit) -> None:
    _carcass(k)
    k.fronts(max(1, round(k.width / 0.7)), max(2, round(k.height / 0.28)), 0.07, 0.96)


@shape("shelf", "shelves", "bookshelf", "bookshelves", "bookcase", "rack")
def shelves(k: Kit) -> None:
    levels, side, board = max(1, round(k.height / 0.38)), min(0.1, 0.03 / k.width), min(0.1, 0.03 / k.height)
    books, pitch = "book" in k.thing.label, (1 - board) / levels
    k.box(0, 1, 0, 0.05, 0, 1, k.tone(-0.3))
    for x in (0, 1 - side):
        k.box(x, x + side, 0.05, 1, 0, 1)
    for level in range(levels + 1):
        z = level * pitch
        k.box(side, 1 - side, 0.05, 0.99, z, z + board)
        x, end = side, k.random.uniform(0.7, 1) - side
        while level < levels:
            thick = (k.random.uniform(0.04, 0.08) if books else k.random.uniform(0.16, 0.3)) / min(k.width, 1.5)
            if x + thick > end:
                break
            tall = pitch * k.random.uniform(0.5, 0.8)
            k.box(x, x + thick * 0.9, 0.1, 0.88, z + board, z + board + tall, k.random.choice(ACCENTS))
            x += thick if books else 1.3 * thick


@shape("piano")
def piano(k: Kit) -> None:
    k.box(0.01, 0.99, 0, 0.55, 0, 0.97)
    k.box(0, 1, 0, 0.6, 0.97, 1, k.tone(0.08))
    k.box(0, 1, 0.55, 1, 0.52, 0.6)
    k.box(0.04, 0.96, 0.66, 0.98, 0.6, 0.615, WHITE)
    for key in range(28):
        if key % 7 not in (2, 6):
            k.box(0.06 + key * 0.032, 0.078 + key * 0.032, 0.66, 0.85, 0.615, 0.63, DARK)
    for x in (0.01, 0.94):
        k.box(x, x + 0.05, 0.86, 0.97, 0, 0.52)
    k.box(0.37, 0.63, 0.55, 0.58, 0.7, 0.9, WHITE)


@shape("treadmill")
def treadmill(k: Kit) -> None:
    k.pad(0, 1, 0, 1, 0, 0.12, METAL)
    k.box(0.14, 0.86, 0.16, 0.97, 0.12, 0.13, DARK)
    for x in (0.02, 0.91):
        k.box(x, x + 0.07, 0.08, 0.13, 0.1, 0.85)
        k.box(x, x + 0.07, 0.08, 0.42, 0.72, 0.76)
    k.pad(0.02, 0.98, 0.04, 0.14, 0.8, 1)
    k.box(0.3, 0.7, 0.14, 0.145, 0.85, 0.96, (90, 160, 210))
