"""Draws a mesh: a vectorised scan-line rasteriser with a depth buffer, shadows and ambient occlusion."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from indexing.rooms.drawing.camera import Camera
from indexing.rooms.drawing.mesh import Mesh, unit

SUN = unit(np.array([0.5, 0.28, 1.0]))
_SHADOW_MAP = 448


def runs(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs laid end to end: which run each element is in, and its place there."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]


def rasterise(triangles: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Per pixel: the nearest front-facing triangle, and 1 / depth (0 where there is none).

    Edges are tested in homogeneous coordinates, so triangles that pass behind the eye need no clipping.
    """
    corners = camera.project(triangles.astype(np.float64))
    edges = np.cross(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]])
    volume = (edges[:, 0] * corners[:, 0]).sum(1)
    shown = np.flatnonzero((volume < -1e-9) & (corners[..., 2].max(1) > 0))
    corners, edges = corners[shown], edges[shown] / volume[shown, None, None]

    rows = corners[..., 1] / np.maximum(corners[..., 2], 1e-9)
    first = np.ceil(rows.min(1).clip(0, camera.height)).astype(int)
    last = np.floor(rows.max(1).clip(-1, camera.height - 1)).astype(int)
    triangle, step = runs(np.maximum(last - first + 1, 0))
    row = first[triangle] + step
    slope, offset = edges[triangle, :, 0], edges[triangle, :, 1] * row[:, None] + edges[triangle, :, 2]
    crossing = -offset / np.where(np.abs(slope) < 1e-18, 1e-18, slope)
    opens = slope > -1e-18
    left = np.ceil(np.where(opens, crossing, 0).max(1).clip(0, camera.width) - 1e-6).astype(int)
    right = np.floor(np.where(opens, camera.width, crossing).min(1).clip(-1, camera.width - 1) + 1e-6).astype(int)

    span, step = runs(np.maximum(right - left + 1, 0))
    gain = slope.sum(1)
    nearness = ((gain * left + offset.sum(1))[span] + gain[span] * step).astype(np.float32)
    nearness[nearness > 1 / camera.near] = 0
    # Positive floats sort as their bits do, so one integer maximum finds both the depth and its triangle.
    keys = nearness.view(np.int32).astype(np.int64) << 32 | shown[triangle][span]
    buffer = np.zeros(camera.height * camera.width, np.int64)
    np.maximum.at(buffer, (row * camera.width + left)[span] + step, keys)
    pixels = buffer.reshape(camera.height, camera.width)
    return pixels & 0xFFFFFFFF, (pixels >> 32).astype(np.int32).view(np.float32)


def occlusion(nearness: np.ndarray, window: int, strength: float) -> np.ndarray:
    """Darkens what lies deeper than its surroundings. 1 / depth is linear on a plane, so planes stay clean."""
    covered = nearness > 0
    around = uniform_filter(nearness, window) / np.maximum(uniform_filter(covered.astype(np.float32), window), 1e-3)
    metres_behind = (around - nearness) / np.maximum(nearness * around, 1e-9)
    return 1 - strength * (metres_behind * 9).clip(0, 1)


def sky_light(normals: np.ndarray) -> np.ndarray:
    return 0.8 + normals @ np.array([0.05, -0.03, 0.07], np.float32)


def sun_light(normals: np.ndarray) -> np.ndarray:
    return 0.25 * np.maximum(normals @ SUN.astype(np.float32), 0)


@dataclass(frozen=True)
class Shadows:
    """The depth of a mesh as the sun sees it."""

    sun: Camera
    depth: np.ndarray

    @classmethod
    def cast_by(cls, casters: Mesh, scene: Mesh) -> "Shadows":
        sun = Camera.framing(scene.triangles.reshape(-1, 3), SUN, _SHADOW_MAP, _SHADOW_MAP)
        return cls(sun, 1 / np.maximum(rasterise(casters.triangles, sun)[1].ravel(), 1e-9))

    def lit(self, camera: Camera, nearness: np.ndarray) -> np.ndarray:
        to_sun = (self.sun.matrix @ np.linalg.inv(camera.matrix)).astype(np.float32)
        origin = self.sun.project(camera.eye).astype(np.float32)
        columns, rows = np.arange(camera.width, dtype=np.float32), np.arange(camera.height, dtype=np.float32)[:, None]
        distance = 1 / np.maximum(nearness, 1e-4)
        u, v, depth = (
            (a * columns + (b * rows + c)) * distance + o for (a, b, c), o in zip(to_sun, origin, strict=True)
        )
        u, v = ((value / depth + 0.5).clip(0, _SHADOW_MAP - 1).astype(np.int32) for value in (u, v))
        lit = depth < self.depth[v * _SHADOW_MAP + u] + 0.06
        return uniform_filter(lit.astype(np.float32), 5)


def draw_mesh(mesh: Mesh, camera: Camera, shadows: Shadows, oversample: float = 1.5) -> Image.Image:
    """An RGBA picture, clear where nothing is seen."""
    fine = camera.scaled(oversample)
    triangle, nearness = rasterise(mesh.triangles, fine)
    normals = mesh.normals()
    light = sky_light(normals)[triangle] + sun_light(normals)[triangle] * shadows.lit(fine, nearness)
    light *= occlusion(nearness, fine.width // 36, 0.17)
    picture = to_picture(mesh.colours.take(triangle, axis=0) * light[..., None], nearness > 0)
    return picture.resize((camera.width, camera.height), Image.Resampling.BICUBIC)


def to_picture(colours: np.ndarray, covered: np.ndarray) -> Image.Image:
    picture = Image.fromarray(colours.clip(0, 255).astype(np.uint8))
    picture.putalpha(Image.fromarray(covered.astype(np.uint8) * 255))
    return picture
