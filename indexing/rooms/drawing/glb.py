"""A room as a GLB file for a 3D viewer: lit in advance, open from whichever side it is seen, with objects marked."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

import numpy as np
import trimesh

from indexing.rooms.drawing.mesh import solid, unit
from indexing.rooms.drawing.raster import sun_light
from indexing.rooms.drawing.scene import FurnitureScene, ScanScene, open_scene
from indexing.rooms.room import Room, RoomObject
from indexing.rooms.scans.colours import to_linear

HIGHLIGHT = (255, 94, 0)
_BAR = 0.014  # metres: half the thickness of a highlight's edges
_TILES = 45_000
_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)
Surface = tuple[np.ndarray, np.ndarray, np.ndarray]  # vertices, faces, vertex colours


def room_glb(room: Room, highlighted: Collection[int] = ()) -> bytes:
    """`highlighted` holds the ids of objects to outline."""
    scene = open_scene(room, discs=_TILES)
    if isinstance(scene, FurnitureScene):
        surface, things, placement = _furniture(scene), scene.furnished.things, np.eye(4)
    else:
        surface, things = _tiles(scene), list(room.objects)
        placement = scene.cloud.placement @ np.linalg.inv(np.reshape(room.alignment or np.eye(4), (4, 4)))
    parts = {"room": surface, "margin": _margin(surface[0])}
    if marked := [thing for thing in things if thing.id in highlighted]:
        bars = _outlines(marked) @ placement[:3, :3].T + placement[:3, 3]
        parts["matched"] = _loose(bars, np.tile(HIGHLIGHT, (len(bars), 1)))
    meshes = {
        name: trimesh.Trimesh(vertices @ _Y_UP, faces, vertex_colors=_bytes(colours), process=False)
        for name, (vertices, faces, colours) in parts.items()
    }
    return trimesh.exchange.gltf.export_glb(trimesh.Scene(meshes), include_normals=False, tree_postprocessor=_unlit)


def _bytes(colours: np.ndarray) -> np.ndarray:
    return to_linear(colours.clip(0, 255)).round().astype(np.uint8)


def _loose(triangles: np.ndarray, colours: np.ndarray) -> Surface:
    return triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3), colours.repeat(3, axis=0)


def _margin(vertices: np.ndarray) -> Surface:
    """An unseen point under the floor. A viewer aims at the middle of the bounds, and would crop the near corner."""
    low, high = vertices.min(0), vertices.max(0)
    point = [*(low + high)[:2] / 2, low[2] - 0.3 * np.linalg.norm((high - low)[:2])]
    return _loose(np.tile(point, (1, 3, 1)), np.zeros((1, 3)))


def _furniture(scene: FurnitureScene) -> Surface:
    mesh = scene.furnished.see_through()
    normals = mesh.normals()
    light = 0.8 + normals @ (0.06, -0.05, 0.06) + 0.7 * sun_light(normals)  # more contrast, as there are no shadows
    return _loose(mesh.triangles, mesh.colours * light[:, None])


def _tiles(scene: ScanScene) -> Surface:
    """A small square for each point, since viewers draw a point as one faint pixel. Walls face inwards only."""
    cloud, normals, walls = scene.cloud.keep(scene.roofless), scene.inwards[scene.roofless], scene.walls[scene.roofless]
    along = unit(np.cross(normals, (0.02, 0.01, 1)))
    axes = np.stack([along, np.cross(normals, along)], 1) * 0.7 * cloud.radii[:, None, None]
    corners = cloud.xyz[:, None] + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ axes
    faces = 4 * np.arange(len(corners))[:, None, None] + np.array([(0, 1, 2), (0, 2, 3)])
    both = np.concatenate([faces, faces[~walls, :, ::-1]])
    return corners.reshape(-1, 3), both.reshape(-1, 3), cloud.lit().repeat(4, axis=0)


def _outlines(things: Sequence[RoomObject]) -> np.ndarray:
    """The twelve edges of each object's box, as thin bars."""
    bars = []
    for thing, axis, signs in product(things, range(3), product((-1, 1), repeat=2)):
        half, side = np.array(thing.size) / 2 + _BAR, np.insert(signs, axis, 0)
        bars.append(thing.center + side * half + solid("box") * (_BAR + half * (side == 0)))
    return np.concatenate(bars)


def _unlit(tree: dict[str, Any]) -> None:
    tree["extensionsUsed"] = ["KHR_materials_unlit"]
    tree["materials"] = [{"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_unlit": {}}}]
    for mesh in tree["meshes"]:
        for primitive in mesh["primitives"]:
            primitive["material"] = 0
