"""Lamps, screens, plants, pictures and other small things."""

from indexing.rooms.furniture.kit import ACCENTS, DARK, METAL, WHITE, WOOD, Kit, shape


def block(k: Kit) -> None:
    """For a label that has no shape of its own."""
    k.pad(0, 1, 0, 1, 0, 1)


shape("pillow", "cushion")(block)


@shape("counter", "countertop")
def slab(k: Kit) -> None:
    k.box(0, 1, 0, 1, 0, 1)


@shape("lamp")
def lamp(k: Kit) -> None:
    shade = 1 - min(0.55, 0.32 / k.height)
    k.tube(0.2, 0.8, 0.2, 0.8, 0, 0.03 / max(k.height, 0.1), DARK)
    k.rod(0.45, 0.55, 0.45, 0.55, 0, shade, DARK)
    k.add("shade", 0, 1, 0, 1, shade, 1, k.tone(0.15))


@shape("plant", "flower")
def plant(k: Kit) -> None:
    k.add("pot", 0.24, 0.76, 0.24, 0.76, 0, 0.28, k.random.choice(((184, 104, 70), WHITE)))
    k.rod(0.47, 0.53, 0.47, 0.53, 0.28, 0.7, WOOD)
    for leaf in range(13):
        z, spread = 0.34 + leaf * 0.04, 0.33 - leaf * 0.017
        x, y = (0.33 + k.random.uniform(-spread, spread) for _ in "xy")
        k.ball(x, x + 0.34, y, y + 0.34, z, z + 0.17, k.tone(k.random.uniform(-0.2, 0.15)))


@shape("tv", "monitor", "screen", "television")
def screen(k: Kit) -> None:
    foot = 0.24 if k.width < 0.8 else 0.08
    k.box(0.32, 0.68, 0, 1, 0, 0.03)
    k.box(0.46, 0.54, 0.2, 0.45, 0, 0.5)
    k.box(0, 1, 0.4, 0.65, foot, 1)
    k.box(0.025, 0.975, 0.65, 0.68, foot + 0.04, 0.965, (44, 66, 98))


@shape("laptop")
def laptop(k: Kit) -> None:
    k.box(0, 1, 0, 1, 0, 0.07)
    k.box(0.08, 0.92, 0.2, 0.65, 0.07, 0.085, (60, 62, 68))
    k.box(0, 1, 0, 0.05, 0.07, 1)
    k.box(0.05, 0.95, 0.05, 0.06, 0.14, 0.94, (86, 140, 196))


@shape("keyboard")
def keyboard(k: Kit) -> None:
    k.box(0, 1, 0, 1, 0, 0.7)
    for y in (0.1, 0.38, 0.66):
        k.box(0.03, 0.97, y, y + 0.2, 0.7, 1, k.tone(-0.2 if sum(k.colour) > 380 else 0.2))


@shape("computer tower", "computer", "speaker")
def tower(k: Kit) -> None:
    k.box(0, 1, 0, 0.98, 0, 1)
    for z in (0.7, 0.84):
        k.box(0.12, 0.88, 0.98, 1, z, z + 0.08, k.contrast)


@shape("printer", "copier")
def printer(k: Kit) -> None:
    k.box(0.02, 0.98, 0, 0.9, 0, 0.66)
    k.box(0.08, 0.92, 0.02, 0.84, 0.66, 0.8, DARK)
    k.pad(0, 1, 0, 0.9, 0.8, 1)
    k.box(0.2, 0.8, 0.5, 1, 0.68, 0.7, WHITE)
    for z in (0.2, 0.42):
        k.box(0.06, 0.94, 0.9, 0.92, z, z + 0.02, k.contrast)


@shape("picture", "painting", "poster")
def picture(k: Kit) -> None:
    k.box(0, 1, 0, 0.6, 0, 1, k.random.choice((DARK, WOOD)))
    k.box(0.04, 0.96, 0, 0.7, 0.055, 0.945, WHITE)
    k.box(0.1, 0.9, 0, 0.8, 0.14, 0.86, k.tone(0.4))
    x, ridge = k.random.uniform(0.18, 0.65), k.random.uniform(0.35, 0.65)
    k.disc(x, x + 0.16, 0, 0.87, 0.56, 0.8, (250, 236, 190))
    k.box(0.1, ridge, 0, 0.93, 0.14, k.random.uniform(0.4, 0.6))
    k.box(ridge, 0.9, 0, 1, 0.14, k.random.uniform(0.28, 0.45), k.tone(-0.25))


@shape("mirror")
def mirror(k: Kit) -> None:
    k.box(0, 1, 0, 0.7, 0, 1, (120, 122, 128))
    k.box(0.04, 0.96, 0, 0.9, 0.035, 0.965, (204, 224, 232))
    k.box(0.16, 0.26, 0, 1, 0.1, 0.9, (232, 243, 248))


@shape("whiteboard", "blackboard", "board")
def board(k: Kit) -> None:
    k.box(0, 1, 0, 0.4, 0, 1, (150, 152, 158))
    k.box(0.015, 0.985, 0, 0.5, 0.03, 0.97)
    k.box(0.2, 0.8, 0, 1, 0, 0.025, METAL)
    for line in range(4):
        ink = k.random.choice(ACCENTS[:2]) if sum(k.colour) > 380 else WHITE
        k.box(0.08, k.random.uniform(0.25, 0.6), 0, 0.55, 0.8 - line * 0.13, 0.815 - line * 0.13, ink)


@shape("clock")
def clock(k: Kit) -> None:
    k.disc(0, 1, 0, 0.7, 0, 1, k.tone(-0.2))
    k.disc(0.1, 0.9, 0, 0.85, 0.1, 0.9, WHITE)
    k.box(0.475, 0.525, 0, 1, 0.48, 0.82, DARK)
    k.box(0.26, 0.52, 0, 1, 0.475, 0.525, DARK)


@shape("rug", "mat", "carpet")
def rug(k: Kit) -> None:
    for ring, (inset, tone) in enumerate(((0, -0.1), (0.07, 0.45), (0.1, 0.08))):
        k.box(inset * 0.75, 1 - inset * 0.75, inset, 1 - inset, 0, 0.6 + 0.2 * ring, k.tone(tone))


@shape("towel")
def towel(k: Kit) -> None:
    k.box(0, 1, 0, 0.6, 0.93, 0.97, METAL)
    k.pad(0.1, 0.9, 0.1, 0.95, 0, 1)
    k.box(0.11, 0.89, 0.5, 1, 0.14, 0.2, k.tone(0.5))


@shape("trash can", "can", "bin", "basket", "bucket", "hamper", "cup")
def bucket(k: Kit) -> None:
    k.add("pot", 0.03, 0.97, 0.03, 0.97, 0, 0.92)
    k.tube(0, 1, 0, 1, 0.9, 0.99, k.tone(0.15))
    k.tube(0.09, 0.91, 0.09, 0.91, 0.99, 1, k.tone(-0.6))


@shape("bowl")
def bowl(k: Kit) -> None:
    k.add("bowl", 0, 1, 0, 1, 0, 0.7)
    for x, y, colour in ((0.2, 0.3, (220, 70, 50)), (0.5, 0.2, (240, 160, 50)), (0.42, 0.52, (140, 180, 70))):
        k.ball(x, x + 0.3, y, y + 0.3, 0.4, 1, colour)


@shape("bottle", "vase")
def bottle(k: Kit) -> None:
    k.add("tube" if "bottle" in k.thing.label else "ball", 0, 1, 0, 1, 0, 0.68)
    k.tube(0.3, 0.7, 0.3, 0.7, 0.6, 1)


@shape("book")
def books(k: Kit) -> None:
    for level, colour in enumerate((k.tone(-0.2), k.random.choice(ACCENTS), k.colour)):
        k.box(0.05 * level, 1 - 0.03 * level, 0.04 * level, 1, level / 3, (level + 0.92) / 3, colour)


@shape("box")
def carton(k: Kit) -> None:
    k.box(0, 1, 0.005, 0.995, 0, 0.99)
    k.box(0.43, 0.57, 0, 1, 0.7, 1, k.tone(-0.2))


@shape("backpack", "bag")
def backpack(k: Kit) -> None:
    k.pad(0, 1, 0, 0.75, 0, 0.93)
    k.pad(0.14, 0.86, 0.6, 1, 0.08, 0.55, k.tone(-0.2))
    k.box(0.36, 0.64, 0.25, 0.4, 0.9, 1, DARK)


@shape("suitcase", "luggage")
def suitcase(k: Kit) -> None:
    k.legs(0.06, DARK, inset=0.1)
    k.pad(0, 1, 0, 1, 0.04, 0.8)
    for x in (0.3, 0.66):
        k.box(x, x + 0.04, 0.15, 0.22, 0.8, 1, METAL)
    k.box(0.28, 0.72, 0.13, 0.24, 0.96, 1, DARK)


@shape("shoe")
def shoes(k: Kit) -> None:
    for x in (0, 0.56):
        k.pad(x, x + 0.44, 0, 1, 0, 0.55)
        k.pad(x, x + 0.44, 0, 0.5, 0.2, 1)


@shape("guitar")
def guitar(k: Kit) -> None:
    k.disc(0, 1, 0.1, 0.8, 0, 0.34)
    k.disc(0.12, 0.88, 0.1, 0.78, 0.25, 0.52)
    k.disc(0.37, 0.63, 0.1, 0.84, 0.28, 0.38, DARK)
    k.box(0.43, 0.57, 0.6, 0.9, 0.38, 0.9, (70, 46, 32))
    k.box(0.39, 0.61, 0.6, 0.85, 0.88, 1, k.tone(-0.2))


@shape("coffee maker")
def coffee_maker(k: Kit) -> None:
    k.box(0, 1, 0, 0.35, 0.1, 0.75)
    k.box(0, 1, 0, 1, 0, 0.1)
    k.pad(0, 1, 0, 1, 0.72, 1)
    k.tube(0.15, 0.85, 0.4, 0.95, 0.1, 0.55, (74, 48, 34))


@shape("toaster")
def toaster(k: Kit) -> None:
    k.pad(0, 1, 0, 1, 0, 0.99)
    for y in (0.28, 0.58):
        k.box(0.22, 0.78, y, y + 0.14, 0.8, 1, DARK)


@shape("ball")
def ball(k: Kit) -> None:
    k.ball(0, 1, 0, 1, 0, 1)


@shape("toilet paper", "paper towel roll")
def roll(k: Kit) -> None:
    k.tube(0, 1, 0, 1, 0, 0.98)
    k.tube(0.35, 0.65, 0.35, 0.65, 0.98, 1, WOOD)
