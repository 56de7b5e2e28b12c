"""The drawing board for one piece of furniture.

Shapes give each part as fractions of the object's box: x from left to right, y from back to front, z upwards.
"""

from collections.abc import Callable
from functools import partialmethod
from random import Random

import numpy as np

from indexing.rooms.drawing.mesh import Mesh, solid
from indexing.rooms.room import FRONTS, RoomObject

Paint = tuple[float, float, float]
WHITE, DARK, METAL, WOOD = (244, 243, 238), (34, 35, 40), (176, 180, 186), (122, 86, 58)
GLASS, UNKNOWN = (188, 220, 238), (176, 170, 160)
ACCENTS = (
    (176, 62, 54), (58, 98, 158), (76, 130, 92), (224, 186, 84), (226, 220, 204), (66, 62, 72), (204, 126, 70),
)  # fmt: skip
SHAPES: dict[str, Callable[["Kit"], None]] = {}


def shape(*labels: str) -> Callable[[Callable[["Kit"], None]], Callable[["Kit"], None]]:
    """Registers the function that draws these labels."""

    def register(draw: Callable[["Kit"], None]) -> Callable[["Kit"], None]:
        SHAPES.update(dict.fromkeys(labels, draw))
        return draw

    return register


def shape_of(label: str) -> Callable[["Kit"], None] | None:
    """The shape for the label or else for its last words, so that a "folding chair" is a chair."""
    words = label.split()
    endings = (" ".join(words[start:]) for start in range(len(words)))
    return next((SHAPES[name] for end in endings for name in (end, end.removesuffix("s")) if name in SHAPES), None)


class Kit:
    def __init__(self, thing: RoomObject) -> None:
        self.thing, self.facing = thing, thing.facing or 0
        across, along, height = (max(extent, 0.01) for extent in thing.size)
        self.width, self.depth = (across, along) if self.facing % 2 else (along, across)
        self.height = height
        self.colour: Paint = thing.rgb or UNKNOWN
        self.random = Random(f"{thing.center}")
        self._parts: list[np.ndarray] = []
        self._colours: list[Paint] = []

    def tone(self, amount: float) -> Paint:
        """The object's colour, mixed with white (above 0) or black (below)."""
        red, green, blue = (value + abs(amount) * (255 * (amount > 0) - value) for value in self.colour)
        return red, green, blue

    def add(
        self, name: str, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float,
        colour: Paint | None = None, forward: bool = False,
    ) -> None:  # fmt: skip
        """A solid filling these bounds; `forward` lays its axis from back to front."""
        width, depth, height = self.width, self.depth, self.height
        half = np.abs([(x1 - x0) * width / 2, (y1 - y0) * depth / 2, (z1 - z0) * height / 2])
        centre = (x0 + x1 - 1) * width / 2, (y0 + y1 - 1) * depth / 2, (z0 + z1 - 1) * height / 2
        template = solid(name)[..., [1, 2, 0]] if forward else solid(name)
        if name == "pad":
            radius = min(0.07, 0.8 * half.min())
            part = np.sign(template) * (half - radius * 2 * (1 - np.abs(template)))
        else:
            part = template * half
        self._parts.append(part + centre)
        self._colours.append(colour or self.colour)

    box = partialmethod(add, "box")
    pad = partialmethod(add, "pad")
    tube = partialmethod(add, "tube")
    rod = partialmethod(add, "rod")
    ball = partialmethod(add, "ball")
    disc = partialmethod(add, "tube", forward=True)

    def legs(self, top: float, colour: Paint | None = None, metres: float = 0.05, inset: float = 0.03) -> None:
        across, along = min(0.3, metres / self.width), min(0.3, metres / self.depth)
        for x in (inset, 1 - inset - across):
            for y in (inset, 1 - inset - along):
                self.box(x, x + across, y, y + along, 0, top, colour)

    def fronts(self, columns: int, rows: int, z0: float, z1: float) -> None:
        """Drawers, or doors if there is one row, with their handles."""
        gap_x, gap_z, cell_x, cell_z = 0.012 / self.width, 0.012 / self.height, 1 / columns, (z1 - z0) / rows
        for column in range(columns):
            for row in range(rows):
                x, z = column * cell_x, z0 + row * cell_z
                self.box(x + gap_x, x + cell_x - gap_x, 0.9, 0.96, z + gap_z, z + cell_z - gap_z)
                if rows == 1:
                    x, z, reach = x + cell_x * (0.15 if column % 2 else 0.85), z + cell_z * 0.58, (1, 6)
                else:
                    x, z, reach = x + cell_x / 2, z + cell_z * 0.6, (6, 1)
                half_x, half_z = gap_x * reach[0], gap_z * reach[1]
                self.box(x - half_x, x + half_x, 0.96, 1, z - half_z, z + half_z, self.contrast)

    @property
    def contrast(self) -> Paint:
        return (92, 94, 100) if sum(self.colour) > 480 else METAL

    def mesh(self, owner: int) -> Mesh:
        front_x, front_y = FRONTS[self.facing]
        turn = np.array([[front_y, -front_x, 0], [front_x, front_y, 0], [0, 0, 1]])
        triangles = np.concatenate(self._parts) @ turn + self.thing.center
        colours = np.repeat(self._colours, [len(part) for part in self._parts], axis=0)
        return Mesh(triangles, colours, np.full(len(triangles), owner))
