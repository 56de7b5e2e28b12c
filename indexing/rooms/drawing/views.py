"""The pictures of a room that an image encoder sees: what a visitor standing in it would photograph."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from indexing.rooms.drawing.camera import Camera
from indexing.rooms.drawing.mesh import unit
from indexing.rooms.drawing.scene import FurnitureScene, ScanScene

_EYE_HEIGHT = 1.6


@dataclass(frozen=True)
class _Plan:
    corners: tuple[tuple[int, int], ...]
    # How many views, the best distance to what they look at, and half the width that they take in there (metres)
    shots: tuple[tuple[int, float, float], ...]
    wall_interest: float  # a scan's walls include its doors, windows and pictures


_FOR_SCANS = _Plan(((1, 1), (-1, 1), (-1, -1), (1, -1)), ((8, 2.7, 1.8), (12, 1.8, 1.0)), 0.3)
# Drawn furniture is clear enough in half as many views.
_FOR_FURNITURE = _Plan(((1, 1), (-1, -1)), ((3, 2.7, 1.8), (7, 1.9, 1.1)), 0)


def render_views(scene: FurnitureScene | ScanScene, side: int) -> list[Image.Image]:
    """Cutaways from above the corners, then wide and close views from eye level."""
    plan = _FOR_SCANS if isinstance(scene, ScanScene) else _FOR_FURNITURE
    pictures = [scene.cutaway(np.array([x, 0.8 * y, 1.3]), side, side) for x, y in plan.corners]
    pictures += [scene.view(camera) for camera in _cameras(*scene.surface(), plan, side)]
    backdrop = Image.new("RGBA", (side, side), "white")
    return [Image.alpha_composite(backdrop, picture).convert("RGB") for picture in pictures]


def _cameras(points: np.ndarray, walls: np.ndarray, plan: _Plan, side: int) -> list[Camera]:
    """Each part of the room is seen from the standing place that shows the most of it and has been used least."""
    floor = np.percentile(points[:, 2], 1)
    height = points[:, 2] - floor
    # Furniture draws the eye more than walls do, and floor and ceiling hardly at all.
    interest = np.where(walls, plan.wall_interest, 1) * ((height > 0.2) & (height < 2)) + 1e-4
    eyes, merit = _standing_places(points, floor)
    visible = np.stack([_visible(points - eye) for eye in eyes]).astype(np.float32)
    cameras: list[Camera] = []
    for count, distance, half_width in plan.shots:
        for target in _spread(points[::3], interest[::3], count):
            target[2] = min(target[2], floor + 1.2)
            nearby = interest * np.exp(-2 * ((points - target) ** 2).sum(1) / half_width**2)
            reach = np.linalg.norm((eyes - target)[:, :2], axis=1) + 1e-3
            worth = merit * (visible @ nearby.astype(np.float32) + 1e-9) * np.exp(-2 * np.log(reach / distance) ** 2)
            for earlier in cameras:
                alike = np.maximum(unit(target - eyes) @ earlier.axes[2], 0) ** 8
                worth *= 1 - 0.7 * alike * np.exp(-((eyes - earlier.eye) ** 2).sum(1))
            eye = eyes[worth.argmax()]
            field = np.degrees(2 * np.arctan(half_width / np.linalg.norm(eye - target))).clip(40, 88)
            cameras.append(Camera(eye, target, float(field), side, side, near=0.35))
    return cameras


def _standing_places(points: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """A grid of eyes and their merit. Those outside the room or inside furniture are a last resort."""
    low, high = np.percentile(points[:, :2], (1, 99), axis=0)
    shares = np.array([-0.3, *np.linspace(0.09, 0.91, 8), 1.3])
    grid = np.stack(np.meshgrid(shares, shares), -1).reshape(-1, 2) * np.maximum(high - low, 1) + low
    eyes = np.column_stack([grid, np.full(len(grid), floor + _EYE_HEIGHT)])
    below = points[points[:, 2] < floor + 1.2, :2]
    over_the_room = KDTree(below).query(grid)[0] < 0.25
    clear = KDTree(points).query(eyes)[0] > 0.28
    return eyes, np.where(over_the_room & clear, 1, 0.02)


def _visible(offsets: np.ndarray) -> np.ndarray:
    """Which points are the nearest, or nearly, in their cell of a coarse panorama."""
    x, y, z = offsets.T.astype(np.float32)
    reach = np.sqrt(x * x + y * y + z * z) + 1e-6
    cell = ((np.arctan2(y, x) + 3.2) * 8).astype(int) * 32 + ((np.arcsin(z / reach) + 1.6) * 8).astype(int)
    nearest = np.full(64 * 32, np.inf, np.float32)
    np.minimum.at(nearest, cell, reach)
    return reach < 1.1 * nearest[cell] + 0.15


def _spread(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Weighted k-means from the farthest points, so that the views share the room out between them."""
    centres = points[[weights.argmax()]].astype(np.float64)

    def squared_distances() -> np.ndarray:
        return (points**2).sum(1)[:, None] - 2 * points @ centres.T + (centres**2).sum(1)

    while len(centres) < count:
        centres = np.vstack([centres, points[(squared_distances().min(1) * weights).argmax()]])
    for _ in range(6):
        shares = (squared_distances().argmin(1) == np.arange(count)[:, None]) * weights
        centres = (shares @ points + 1e-9 * centres) / (shares.sum(1, keepdims=True) + 1e-9)
    return centres
