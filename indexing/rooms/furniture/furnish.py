"""From a room's boxes to its mesh: which way each object faces, and which shape it gets."""

from dataclasses import dataclass, replace

import numpy as np

from indexing.rooms.drawing.mesh import Mesh
from indexing.rooms.furniture import fittings, pieces, things
from indexing.rooms.furniture.kit import Kit, shape_of
from indexing.rooms.room import FRONTS, Room, RoomObject

_UNDRAWN = ("ceiling", "ceiling light", "doorframe", "door frame")
_FLAT = {fittings.wall, fittings.door, fittings.window, fittings.curtain}
_FLAT |= {things.picture, things.mirror, things.board, things.clock, things.towel}
_SEATS = (pieces.chair, pieces.office_chair)
_TABLES = (pieces.table, pieces.round_table, pieces.desk)
_THICKEST_WALL = 0.7  # a thicker box holds a wall that turns a corner


@dataclass(frozen=True)
class Furnished:
    mesh: Mesh
    things: list[RoomObject]  # as drawn, each with a facing; `mesh.owners` points into this
    on_wall: np.ndarray  # per thing: part of an outer wall, or hung on one

    def cut_away(self, eye: np.ndarray) -> Mesh:
        """Without the walls, and what hangs on them, that `eye` would see from behind."""
        fronts = np.array([FRONTS[thing.facing or 0] for thing in self.things])
        turned_away = (fronts * (eye - [thing.center for thing in self.things])[:, :2]).sum(1) < 0
        return self.mesh.keep(~(self.on_wall & turned_away)[self.mesh.owners])

    def see_through(self) -> Mesh:
        """Walls keep only their inner faces, so they vanish from whichever side the room is seen."""
        fronts = np.array([(*FRONTS[thing.facing or 0], 0) for thing in self.things])[self.mesh.owners]
        return self.mesh.keep(~self.on_wall[self.mesh.owners] | ((self.mesh.normals() * fronts).sum(1) > 0.3))

    def freestanding(self) -> Mesh:
        return self.mesh.keep(~self.on_wall[self.mesh.owners])


def furnish(room: Room) -> Furnished:
    centres, sizes = (np.array([getattr(thing, field) for thing in room.objects]) for field in ("center", "size"))
    low, high = (centres - sizes / 2).min(0), (centres + sizes / 2).max(0)
    tables = [thing.center for thing in room.objects if shape_of(thing.label) in _TABLES]
    drawn = [_floor(room, low, high)]
    for thing in room.objects:
        draw = shape_of(thing.label)
        corner_wall = draw is fittings.wall and min(thing.size[:2]) > _THICKEST_WALL
        if draw is not fittings.floor and thing.label not in _UNDRAWN and not corner_wall:
            drawn.append(thing if thing.facing is not None else _oriented(thing, low, high, tables))
    meshes = []
    for position, thing in enumerate(drawn):
        kit = Kit(thing)
        (shape_of(thing.label) or things.block)(kit)
        meshes.append(kit.mesh(position))
    on_wall = [
        thing.label != "shower curtain"
        and (shape_of(thing.label) in _FLAT or (thing.label == "tv" and _gaps(thing, low, high).min() < 0.11))
        for thing in drawn
    ]
    return Furnished(Mesh.join(meshes), drawn, np.array(on_wall))


def _floor(room: Room, low: np.ndarray, high: np.ndarray) -> RoomObject:
    """One slab under everything, since a scanned floor's box is thick and may be missing."""
    given = next((thing for thing in room.objects if thing.label == "floor"), None)
    if given and given.facing is not None:
        return given
    (x, y, _), (width, depth, _) = (low + high) / 2, high - low
    number, rgb = (given.id, given.rgb) if given else (-1, None)
    return RoomObject(number, "floor", (x, y, low[2] - 0.02), (width, depth, 0.04), rgb, 1)


def _gaps(thing: RoomObject, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each facing, the space that would be left behind the object."""
    centre, half = np.array(thing.center[:2]), np.array(thing.size[:2]) / 2
    return np.concatenate([centre - half - low[:2], high[:2] - centre - half])


def _oriented(thing: RoomObject, low: np.ndarray, high: np.ndarray, tables: list) -> RoomObject:
    """Seats face the nearest table; all else turns its back on the nearest wall that its proportions allow."""
    draw, (across, along, height) = shape_of(thing.label), thing.size
    if draw in _SEATS and tables:
        offsets = np.array(tables)[:, :2] - thing.center[:2]
        return replace(thing, facing=int(np.argmax(FRONTS @ offsets[np.linalg.norm(offsets, axis=1).argmin()])))
    cost = _gaps(thing, low, high)
    if draw in _FLAT or max(across, along) > 1.25 * min(across, along):
        deep = draw in (pieces.bed, fittings.toilet)
        cost[int((across < along) != deep) :: 2] += 1e3
    facing = int(cost.argmin())
    if draw not in _FLAT:
        return replace(thing, facing=facing)
    # Scanned boxes are thick. Walls move to the back of theirs, and what hangs on them to the front.
    depth = min(thing.size[facing % 2], 0.08)
    shift = (thing.size[facing % 2] - depth) / 2 * (-1 if draw is fittings.wall else 1)
    (x, y, z), (front_x, front_y) = thing.center, FRONTS[facing]
    size = (across, depth, height) if facing % 2 else (depth, along, height)
    return replace(thing, facing=facing, center=(x + shift * front_x, y + shift * front_y, z), size=size)
