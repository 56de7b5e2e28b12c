"""What a room is. Lengths are in metres, z is up and colours are RGB from 0 to 255."""

from dataclasses import dataclass
from pathlib import Path

Vector = tuple[float, float, float]
Colour = tuple[int, int, int]
FRONTS = ((1, 0), (0, 1), (-1, 0), (0, -1))  # the direction of each `facing`


@dataclass(frozen=True, slots=True)
class RoomObject:
    """A labelled, axis-aligned box."""

    id: int
    label: str  # lower case, in ScanNet's raw vocabulary where there is a word for it
    center: Vector
    size: Vector  # full extents
    rgb: Colour | None = None  # mean colour; None where the source gives none
    facing: int | None = None  # quarter turns from +x, anticlockwise, to the object's front; None where unknown


@dataclass(frozen=True, slots=True)
class Room:
    """Labelled objects, a scan, or both."""

    id: str
    objects: tuple[RoomObject, ...] = ()  # empty for an unlabelled scan
    scan: Path | None = None
    alignment: tuple[float, ...] | None = None  # row-major 4x4, from the scan's frame to the objects'
    split: str | None = None
    scene_type: str | None = None  # for display and training only: no model may read it when ranking
    private: bool = False  # a visitor's upload: nothing made from it is kept on disk
