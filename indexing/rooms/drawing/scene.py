"""A room ready to be drawn, whether it is a scan or furniture: both kinds answer the same few requests."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from indexing.errors import InputError
from indexing.rooms.drawing.camera import Camera
from indexing.rooms.drawing.mesh import unit
from indexing.rooms.drawing.raster import Shadows, draw_mesh
from indexing.rooms.drawing.splat import draw_cloud
from indexing.rooms.furniture.furnish import Furnished, furnish
from indexing.rooms.room import Room
from indexing.rooms.scans.cloud import DISCS, Cloud, read_scan

_HEADROOM = 2.15  # metres; a cutaway shows nothing above, so that a ceiling cannot hide the room
_WALL_DEPTH = 0.3
_SECTORS = 72
_SURFACE_POINTS = 20_000


@dataclass(frozen=True)
class FurnitureScene:
    furnished: Furnished

    @cached_property
    def _shadows(self) -> Shadows:
        return Shadows.cast_by(self.furnished.freestanding(), self.furnished.mesh)

    def surface(self) -> tuple[np.ndarray, np.ndarray]:
        """Points spread over the room, and which of them belong to its walls."""
        mesh = self.furnished.see_through()
        points, chosen = mesh.sample(_SURFACE_POINTS)
        walls = np.array([thing.label == "wall" for thing in self.furnished.things])
        return points, walls[mesh.owners[chosen]]

    def view(self, camera: Camera) -> Image.Image:
        return draw_mesh(self.furnished.cut_away(camera.eye), camera, self._shadows)

    def cutaway(self, direction: np.ndarray, width: int, height: int) -> Image.Image:
        mesh = self.furnished.cut_away(1e9 * direction)
        return draw_mesh(mesh, Camera.framing(mesh.triangles.reshape(-1, 3), direction, width, height), self._shadows)


@dataclass(frozen=True)
class ScanScene:
    cloud: Cloud

    @classmethod
    def of(cls, cloud: Cloud) -> "ScanScene":
        """With the exposure evened out, since scans are often dim."""
        gain = np.clip(235 / (np.percentile(cloud.rgb.max(1), 97) + 1), 1, 1.8) if cloud.coloured else 1
        return cls(replace(cloud, rgb=np.minimum(cloud.rgb * np.float32(gain), 255)))

    @cached_property
    def walls(self) -> np.ndarray:
        """The points that lie outermost in their direction from the middle, above the floor."""
        x, y, z = self.cloud.xyz.T
        sector = ((np.arctan2(y, x) / (2 * np.pi) + 0.5) * _SECTORS).astype(int) % _SECTORS
        radius, farthest = np.hypot(x, y), np.zeros(_SECTORS, np.float32)
        np.maximum.at(farthest, sector, radius)
        upright = np.abs(self.cloud.normals[:, 2]) < 0.6
        rim = radius > 0.9 * farthest[sector] - _WALL_DEPTH
        return (z > 0.15) & ((rim & upright) | (z > 1.5))

    @cached_property
    def inwards(self) -> np.ndarray:
        """The normals, turned towards a point high in the middle of the room."""
        towards = np.array([0, 0, 1.6], np.float32) - self.cloud.xyz
        return self.cloud.normals * np.where((self.cloud.normals * towards).sum(1) < 0, -1, 1)[:, None].astype("f4")

    @cached_property
    def roofless(self) -> np.ndarray:
        height = self.cloud.xyz[:, 2]
        return (height < _HEADROOM) | ((np.abs(self.cloud.normals[:, 2]) < 0.3) & (height < _HEADROOM + 0.3))

    def surface(self) -> tuple[np.ndarray, np.ndarray]:
        step = len(self.walls) // _SURFACE_POINTS + 1
        return self.cloud.xyz[::step], self.walls[::step]

    def view(self, camera: Camera) -> Image.Image:
        return draw_cloud(self.cloud, camera)

    def cutaway(self, direction: np.ndarray, width: int, height: int) -> Image.Image:
        level = unit(direction * (1, 1, 0))
        hiding = self.walls & (self.inwards @ level < -0.2)
        shown = self.roofless & ~hiding
        shown |= shown.sum() < 50
        return draw_cloud(self.cloud, Camera.framing(self.cloud.xyz[shown], direction, width, height), shown)


def open_scene(room: Room, discs: int = DISCS) -> FurnitureScene | ScanScene:
    """A room that has both a scan and objects is drawn from its scan."""
    if room.scan:
        return ScanScene.of(read_scan(room.scan, room.id, discs))
    if not room.objects:
        raise InputError(f"{room.id}: it has neither objects nor a scan")
    return FurnitureScene(furnish(room))
