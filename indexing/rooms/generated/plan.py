"""A floor plan that is filled one piece at a time, never letting two pieces overlap."""

import random
from dataclasses import dataclass

from indexing.rooms.generated.catalogue import CATALOGUE, WALLS, Palette
from indexing.rooms.room import FRONTS, Colour, RoomObject, Vector

WALL_HEIGHT, WALL_THICKNESS = 2.5, 0.1
FAR_WALLS = (0, 1)  # walls are named by the way they face; tall pieces prefer these, so that a cutaway shows them
Bounds = tuple[float, float, float, float, float, float]


@dataclass
class Piece:
    label: str
    width: float
    depth: float
    height: float
    rgb: Colour
    x: float = 0
    y: float = 0
    z: float = 0  # of the underside
    facing: int = 1

    @property
    def size(self) -> Vector:
        across, along = (self.width, self.depth) if self.facing % 2 else (self.depth, self.width)
        return across, along, self.height

    @property
    def top(self) -> float:
        return self.z + self.height

    def bounds(self) -> Bounds:
        across, along, _ = self.size
        return self.x - across / 2, self.x + across / 2, self.y - along / 2, self.y + along / 2, self.z, self.top

    def offset(self, right: float, forward: float) -> tuple[float, float]:
        front_x, front_y = FRONTS[self.facing]
        return self.x + right * front_y + forward * front_x, self.y - right * front_x + forward * front_y

    def walkway(self, metres: float) -> Bounds:
        x, y = self.offset(0, (self.depth + metres) / 2)
        return Piece("", self.width, metres, self.height, self.rgb, x, y, self.z, self.facing).bounds()


class Plan:
    """Every placing method returns the piece, or None when it does not fit or its anchor is None."""

    def __init__(self, rng: random.Random, width: float, depth: float, floors: Palette) -> None:
        self.rng, self.floor, self.walls = rng, rng.choice(floors), rng.choice(WALLS)
        self.width, self.depth = width * rng.uniform(0.88, 1.08), depth * rng.uniform(0.88, 1.08)
        self.pieces: list[Piece] = []
        self._solid: list[Bounds] = []
        self._walkways: list[Bounds] = []
        self._styles: dict[str, tuple[float, Colour]] = {}

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def new(self, label: str, width: float = 0, depth: float = 0, height: float = 0, odd: bool = False) -> Piece:
        """An unplaced piece. Those with one label come as a matching set, unless `odd`."""
        (usual_width, usual_depth, usual_height), palette = CATALOGUE[label]
        style = self.rng.uniform(0.88, 1.12), self.rng.choice(palette)
        scale, rgb = style if odd else self._styles.setdefault(label, style)
        return Piece(label, width or usual_width * scale, depth or usual_depth, height or usual_height, rgb)

    def put(self, piece: Piece, x: float, y: float, facing: int, z: float = 0, loose: bool = False) -> Piece | None:
        """A `loose` piece, such as a rug or a pillow, may lie within another's box."""
        piece.x, piece.y, piece.z, piece.facing = x, y, z, facing % 4
        box = piece.bounds()
        if min(box[0], box[2]) < -1e-6 or box[1] > self.width + 1e-6 or box[3] > self.depth + 1e-6:
            return None
        if not loose:
            if _hits(box, self._solid):
                return None
            self._solid.append(box)
        self.pieces.append(piece)
        return piece

    def at_wall(
        self, piece: Piece, z: float = 0, clear: float = 0.5, wall: int | None = None, along: float | None = None
    ) -> Piece | None:
        """With its back to a wall and `clear` metres kept free in front."""
        for attempt in range(24):
            prefer_far = attempt < 10 and z + piece.height > 1.05 and piece.label != "door"
            facing = self.rng.choice(FAR_WALLS if prefer_far else range(4)) if wall is None else wall % 4
            length, reach = (self.width, self.depth) if facing % 2 else (self.depth, self.width)
            share = min(1, max(0, self.rng.uniform(-0.2, 1.2))) if along is None or attempt else along
            side = piece.width / 2 + share * (length - piece.width)
            out = piece.depth / 2 if facing < 2 else reach - piece.depth / 2
            piece.x, piece.y = (side, out) if facing % 2 else (out, side)
            piece.z, piece.facing = z, facing
            if _hits(piece.bounds(), self._walkways) or _hits(piece.walkway(clear), self._solid):
                continue
            if self.put(piece, piece.x, piece.y, facing, z):
                self.keep_clear(piece, clear)
                return piece
        return None

    def keep_clear(self, piece: Piece, metres: float) -> None:
        self._walkways.append(piece.walkway(metres))

    def in_middle(self, piece: Piece, x: float = 0.5, y: float = 0.5, facing: int = 1) -> Piece | None:
        return self.put(piece, self.width * x, self.depth * y, facing)

    def near(
        self, anchor: Piece | None, piece: Piece, right: float, forward: float, turn: int = 0, z: float = 0,
        loose: bool = False,
    ) -> Piece | None:  # fmt: skip
        """At an offset from the anchor's centre, in the anchor's own directions."""
        return anchor and self.put(piece, *anchor.offset(right, forward), anchor.facing + turn, z, loose)

    def beside(self, anchor: Piece | None, piece: Piece, side: int, gap: float = 0.05, z: float = 0) -> Piece | None:
        """To the left (-1) or right (1), backs in line."""
        return anchor and self.near(
            anchor, piece, side * ((anchor.width + piece.width) / 2 + gap), (piece.depth - anchor.depth) / 2, z=z
        )

    def before(self, anchor: Piece | None, piece: Piece, gap: float, right: float = 0) -> Piece | None:
        """In front of the anchor and facing it."""
        return anchor and self.near(anchor, piece, right, (anchor.depth + piece.depth) / 2 + gap, turn=2)

    def on(self, anchor: Piece | None, piece: Piece, right: float | None = None, forward: float = 0) -> Piece | None:
        """On top; `right` and `forward` run from -1 to 1 over the room there is."""
        if anchor is None or piece.width > anchor.width + 0.03:
            return None
        right = self.rng.uniform(-0.9, 0.9) if right is None else right
        spare_width, spare_depth = (anchor.width - piece.width) / 2, (anchor.depth - piece.depth) / 2
        return self.near(anchor, piece, right * spare_width, forward * spare_depth, z=anchor.top)

    def above(self, anchor: Piece | None, piece: Piece, z: float) -> Piece | None:
        """On the wall behind the anchor."""
        return anchor and self.near(anchor, piece, 0, (piece.depth - anchor.depth) / 2, z=z)

    def objects(self) -> tuple[RoomObject, ...]:
        """Floor, walls and pieces, centred on the origin."""
        width, depth, half = self.width, self.depth, WALL_THICKNESS / 2
        walls = [(-half, depth / 2, depth), (width / 2, -half, width)]
        walls += [(width + half, depth / 2, depth), (width / 2, depth + half, width)]
        shell = [Piece("floor", width, depth, 0.04, self.floor, width / 2, depth / 2, -0.04)]
        for facing, (x, y, length) in enumerate(walls):
            shell.append(Piece("wall", length + 4 * half, WALL_THICKNESS, WALL_HEIGHT, self.walls, x, y, 0, facing))
        return tuple(
            RoomObject(
                number,
                piece.label,
                _millimetres(piece.x - width / 2, piece.y - depth / 2, piece.z + piece.height / 2),
                _millimetres(*piece.size),
                piece.rgb,
                piece.facing,
            )
            for number, piece in enumerate(shell + self.pieces)
        )


def _millimetres(x: float, y: float, z: float) -> Vector:
    return round(x, 3), round(y, 3), round(z, 3)


def _hits(box: Bounds, others: list[Bounds]) -> bool:
    slack = 0.004  # touching is not overlapping
    x0, x1, y0, y1, z0, z1 = box[0] + slack, box[1] - slack, box[2] + slack, box[3] - slack, box[4] + slack, box[5]
    for other in others:
        if x0 < other[1] and x1 > other[0] and y0 < other[3] and y1 > other[2] and z0 < other[5] and z1 > other[4]:
            return True
    return False
