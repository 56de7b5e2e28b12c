"""Kitchen and bathroom fittings, and whatever is part of the building."""

from indexing.rooms.furniture.kit import DARK, GLASS, METAL, WHITE, WOOD, Kit, Paint, shape


@shape("refrigerator", "fridge")
def refrigerator(k: Kit) -> None:
    k.box(0.01, 0.99, 0, 0.86, 0, 1, k.tone(-0.12))
    for z0, z1, handle in ((0.03, 0.65, 0.4), (0.665, 1, 0.69)):
        k.pad(0, 1, 0.86, 0.95, z0, z1)
        k.box(0.08, 0.12, 0.95, 1, handle, handle + 0.2, k.contrast)


@shape("stove", "oven")
def stove(k: Kit) -> None:
    k.box(0, 1, 0, 0.95, 0, 0.89)
    k.box(0, 1, 0, 0.1, 0.89, 1)
    k.box(0.03, 0.97, 0.1, 0.93, 0.89, 0.9, (70, 72, 76))
    for x in (0.12, 0.58):
        for y in (0.16, 0.56):
            k.tube(x, x + 0.3, y, y + 0.32, 0.9, 0.915, (16, 16, 18))
    k.box(0.14, 0.86, 0.95, 0.96, 0.22, 0.58, (22, 24, 30))
    k.box(0.1, 0.9, 0.96, 1, 0.65, 0.68, k.contrast)
    for x in (0.14, 0.35, 0.57, 0.78):
        k.disc(x, x + 0.08, 0.95, 0.99, 0.77, 0.83, k.contrast)


@shape("dishwasher")
def dishwasher(k: Kit) -> None:
    k.box(0, 1, 0, 0.95, 0, 1)
    k.box(0.02, 0.98, 0.95, 0.96, 0.84, 0.97, (64, 66, 72))
    k.box(0.12, 0.88, 0.95, 1, 0.74, 0.77, k.contrast)


@shape("washing machine", "washer", "dryer")
def washing_machine(k: Kit) -> None:
    k.box(0, 1, 0, 0.94, 0, 1)
    k.disc(0.14, 0.86, 0.94, 0.98, 0.18, 0.7, (140, 144, 150))
    k.disc(0.23, 0.77, 0.94, 1, 0.245, 0.635, (40, 52, 70))
    k.box(0.52, 0.92, 0.94, 0.95, 0.84, 0.94, DARK)
    k.disc(0.14, 0.28, 0.94, 0.99, 0.84, 0.94, k.contrast)


@shape("microwave", "toaster oven")
def microwave(k: Kit) -> None:
    k.box(0, 1, 0, 0.97, 0, 1)
    k.box(0.06, 0.7, 0.97, 1, 0.14, 0.86, (20, 22, 28))
    k.box(0.77, 0.95, 0.97, 1, 0.2, 0.86, k.contrast)


def _basin(k: Kit, rim: float, water: Paint) -> None:
    across, along = min(0.2, 0.07 / k.width), min(0.2, 0.07 / k.depth)
    k.box(0.03, 0.97, 0.03, 0.97, 0, rim * 0.55, water)
    for x0, x1, y0, y1 in ((0, 1, 0, along), (0, 1, 1 - along, 1), (0, across, 0, 1), (1 - across, 1, 0, 1)):
        k.pad(x0, x1, y0, y1, 0, rim)
    k.rod(0.5 - across / 3, 0.5 + across / 3, 0.02, along * 0.8, rim, 1, METAL)
    k.box(0.5 - across / 4, 0.5 + across / 4, 0.04, 2.6 * along, 1 - 0.03 / max(k.height, 0.1), 1, METAL)


@shape("sink")
def sink(k: Kit) -> None:
    _basin(k, 0.35, k.tone(-0.25))


@shape("bathtub", "tub")
def bathtub(k: Kit) -> None:
    _basin(k, 0.85, (176, 214, 228))


@shape("toilet")
def toilet(k: Kit) -> None:
    k.pad(0.03, 0.97, 0, 0.27, 0.45, 0.95)
    k.pad(0, 1, 0, 0.29, 0.94, 1)
    k.pad(0.24, 0.76, 0.08, 0.75, 0, 0.45, k.tone(-0.05))
    k.add("bowl", 0.04, 0.96, 0.26, 1, 0.2, 0.5)
    k.tube(0.02, 0.98, 0.26, 1, 0.5, 0.54)
    k.tube(0.22, 0.78, 0.42, 0.89, 0.54, 0.545, (150, 180, 196))
    k.box(0.14, 0.3, 0.27, 0.3, 0.84, 0.87, METAL)


@shape("shower")
def shower(k: Kit) -> None:
    k.box(0, 1, 0, 1, 0, 0.05, WHITE)
    k.box(0, 1, 0, 0.03, 0.05, 1, k.tone(-0.1))
    k.legs(1, METAL, 0.03, 0)
    for x0, x1, y0, y1 in ((0, 1, 0.97, 1), (0, 0.03, 0, 1), (0.97, 1, 0, 1)):
        k.box(x0, x1, y0, y1, 0.985, 1, METAL)
    k.box(0.03, 0.42, 0.975, 0.99, 0.05, 0.985, GLASS)
    k.rod(0.58, 0.62, 0.03, 0.07, 0.5, 0.94, k.contrast)
    k.box(0.585, 0.615, 0.03, 0.3, 0.93, 0.945, k.contrast)
    k.tube(0.48, 0.72, 0.2, 0.44, 0.91, 0.93, k.contrast)
    k.disc(0.53, 0.67, 0.03, 0.08, 0.48, 0.54, k.contrast)


@shape("door")
def door(k: Kit) -> None:
    k.box(0, 1, 0, 0.5, 0, 1, k.tone(-0.22))
    k.box(0.06, 0.94, 0, 0.65, 0, 0.97)
    for x in (0.17, 0.54):
        for z0, z1 in ((0.08, 0.42), (0.52, 0.9)):
            k.box(x, x + 0.29, 0, 0.75, z0, z1, k.tone(-0.1))
    k.box(0.76, 0.91, 0.65, 1, 0.46, 0.478, k.contrast)


@shape("window")
def window(k: Kit) -> None:
    across, upright, panes = min(0.1, 0.05 / k.width), min(0.1, 0.05 / k.height), max(1, round(k.width / 0.65))
    k.box(0, 1, 0, 0.3, 0.5, 1, (160, 208, 246))
    k.box(0, 1, 0, 0.3, 0, 0.5, (200, 230, 250))
    for pane in range(panes + 1):
        x = pane / panes * (1 - across)
        k.box(x, x + across, 0, 0.8, 0, 1, WHITE)
    for z in (0, 0.5, 1 - upright):
        k.box(0, 1, 0, 0.75 if z else 1, z, z + upright, WHITE)


@shape("curtain", "blinds")
def curtain(k: Kit) -> None:
    folds = max(3, round(k.width / 0.085))
    for fold in range(folds):
        k.rod(fold / folds, (fold + 1.1) / folds, 0, 1 - 0.3 * (fold % 2), 0, 0.99, k.tone(-0.1 * (fold % 2)))
    k.box(0, 1, 0.3, 0.7, 0.985, 1, DARK)


@shape("radiator", "heater")
def radiator(k: Kit) -> None:
    fins = max(3, round(k.width / 0.08))
    k.box(0, 1, 0.2, 0.6, 0.1, 0.9, k.tone(-0.35))
    for fin in range(fins):
        k.box((fin + 0.15) / fins, (fin + 0.85) / fins, 0, 1, 0, 1)


@shape("fireplace")
def fireplace(k: Kit) -> None:
    k.box(0.04, 0.96, 0, 0.6, 0, 0.92)
    k.box(0, 1, 0, 0.85, 0.92, 1, WOOD)
    k.box(0, 1, 0, 1, 0, 0.06, k.tone(-0.3))
    k.box(0.22, 0.78, 0.6, 0.62, 0.06, 0.66, (24, 20, 20))
    k.box(0.3, 0.7, 0.62, 0.9, 0.06, 0.14, WOOD)
    for x, top, colour in ((0.33, 0.36, (255, 140, 40)), (0.44, 0.5, (255, 196, 70)), (0.55, 0.4, (255, 120, 36))):
        k.ball(x, x + 0.12, 0.64, 0.84, 0.12, top, colour)


@shape("wall")
def wall(k: Kit) -> None:
    k.box(0, 1, 0, 1, 0, 1)
    k.box(0.1 / max(k.width, 0.3), 1 - 0.1 / max(k.width, 0.3), 1, 1.15, 0, 0.09 / max(k.height, 0.3), WHITE)


@shape("floor")
def floor(k: Kit) -> None:
    """Boards if it is brown, tiles if it is light, otherwise carpet."""
    red, _, blue = k.colour
    k.box(0, 1, 0, 1, -1, 0.9, k.tone(-0.22))
    boards, tiles = red > 1.35 * blue, sum(k.colour) > 540
    long, wide = (1.3, 0.17) if boards else (0.45, 0.45) if tiles else (0.6, 0.6)
    columns, rows = min(24, max(1, round(k.width / long))), min(40, max(1, round(k.depth / wide)))
    seam = 0.012 if tiles else 0.005 if boards else 0
    for row in range(rows):
        stagger = k.random.random() if boards else 0
        for column in range(columns + boards):
            x0, x1 = max(0, (column - stagger) / columns), min(1, (column + 1 - stagger) / columns)
            tone = k.tone(k.random.uniform(-1, 1) * (0.06 if boards else 0.02))
            k.add("tile", x0, x1 - seam / k.width, row / rows, (row + 1) / rows - seam / k.depth, 1, 1, tone)
