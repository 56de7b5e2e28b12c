"""A pinhole camera in a room whose z axis points up."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from indexing.rooms.drawing.mesh import unit


@dataclass(frozen=True)
class Camera:
    eye: np.ndarray
    target: np.ndarray
    field: float  # degrees, from left to right
    width: int
    height: int
    near: float = 0.01  # whatever is closer is left out

    @classmethod
    def framing(cls, points: np.ndarray, direction: np.ndarray, width: int, height: int) -> "Camera":
        """Looks at `points` from far along `direction`, with all of them just in the picture."""
        low, high = points.min(0), points.max(0)
        target, distance = (low + high) / 2, 3 * float(np.linalg.norm(high - low)) + 0.1
        camera = cls(target + unit(direction) * distance, target, 30, width, height)
        local = (points - camera.eye) @ camera.axes.T
        slopes = local[:, :2] / local[:, 2:]
        middle, half = (slopes.max(0) + slopes.min(0)) / 2, np.ptp(slopes, axis=0) / 2
        field = 2 * np.degrees(np.arctan(1.04 * max(half[0], half[1] * width / height, 1e-3)))
        return cls(camera.eye, target + distance * middle @ camera.axes[:2], float(field), width, height)

    @property
    def focal(self) -> float:
        return self.width / 2 / float(np.tan(np.radians(self.field) / 2))

    @cached_property
    def axes(self) -> np.ndarray:
        """Rows: right, down, forward."""
        forward = unit(self.target - self.eye)
        right = unit(np.cross(forward, (0, 0, 1)))
        return np.stack([right, np.cross(forward, right), forward])

    @cached_property
    def matrix(self) -> np.ndarray:
        """From an offset to the eye to (column x depth, row x depth, depth). Whole numbers are pixel centres."""
        lens = [[self.focal, 0, (self.width - 1) / 2], [0, self.focal, (self.height - 1) / 2], [0, 0, 1]]
        return np.array(lens) @ self.axes

    def project(self, points: np.ndarray) -> np.ndarray:
        return (points - self.eye.astype(points.dtype)) @ self.matrix.T.astype(points.dtype)

    def scaled(self, factor: float) -> "Camera":
        return replace(self, width=round(self.width * factor), height=round(self.height * factor))
