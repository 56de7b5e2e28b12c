"""The pictures of a room that an image encoder sees: what a visitor standing in it would photograph."""

import numpy as np
from PIL import Image

from indexing.rooms.drawing.camera import Camera
from indexing.rooms.drawing.mesh import unit
from indexing.rooms.drawing.scene import FurnitureScene, ScanScene

_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
# How many views, metres from what they look at, degrees of view, metres of eye height
_SHOTS = ((8, 2.7, 68, 1.65), (12, 1.8, 58, 1.55))


def render_views(scene: FurnitureScene | ScanScene, side: int) -> list[Image.Image]:
    """Cutaways from above each corner, then wide and close views from eye level."""
    pictures = [scene.cutaway(np.array([x, 0.8 * y, 1.3]), side, side) for x, y in _CORNERS]
    pictures += [scene.view(camera) for camera in _cameras(*scene.surface(), side)]
    backdrop = Image.new("RGBA", (side, side), "white")
    return [Image.alpha_composite(backdrop, picture).convert("RGB") for picture in pictures]


def _cameras(points: np.ndarray, walls: np.ndarray, side: int) -> list[Camera]:
    low, high = np.percentile(points, (1, 99), axis=0)
    middle, height = (low + high) / 2, points[:, 2] - low[2]
    # Furniture draws the eye more than walls do, and floor and ceiling hardly at all.
    interest = np.where(walls, 0.3, 1) * ((height > 0.2) & (height < 2)) + 1e-4
    cameras = []
    for count, distance, field, eye_height in _SHOTS:
        for number, target in enumerate(_spread(points, interest, count)):
            turn = 0.35 * (-1) ** number  # radians: an oblique view shows more of a shape than a frontal one
            angle = np.arctan2(*(middle - target)[1::-1]) + turn
            target[2] = min(target[2], low[2] + 1.3)
            back = unit(np.array([np.cos(angle), np.sin(angle), 0])) * distance
            eye = np.array([*(target + back)[:2], low[2] + eye_height])
            cameras.append(Camera(eye, target, field, side, side, near=0.4 * distance))
    return cameras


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
