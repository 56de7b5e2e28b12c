"""Which way is up in a scan, and how long its unit is. Files seldom say, and glTF's "y up" is often ignored."""

import numpy as np

from indexing.rooms.drawing.mesh import unit

# Each candidate with its head start: z up, y up, and a camera's frame, where y points down.
_UPS = (((0, 0, 1), 0.3), ((0, 1, 0), 0.0), ((0, -1, 0), -2.0))
_GRID = 20
_ROOM_HEIGHTS = (1.2, 5.0)  # metres; many scans stop well short of the ceiling
_USUAL_HEIGHT = 2.4


def upright(xyz: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The rotation that levels the floor, puts it at the bottom and turns the walls to the axes."""
    step = len(xyz) // 15_000 + 1
    xyz, normals = xyz[::step], normals[::step]
    frames = [(_frame(np.array(up, float), normals), lead) for up, lead in _UPS]
    return max(frames, key=lambda pair: pair[1] + _uprightness(xyz @ pair[0].T, normals @ pair[0].T))[0]


def _frame(up: np.ndarray, normals: np.ndarray) -> np.ndarray:
    for cone in (0.85, 0.95, 0.98):
        along = normals @ up
        if (level := np.abs(along) > cone).mean() > 0.02:
            up = unit(np.sign(along[level]) @ normals[level])
    across = unit(np.array([1.0, 0, 0]) - up[0] * up)
    ahead = np.cross(up, across)
    # Four times the angle of a wall's normal is the same for all four walls.
    yaw = np.angle(((normals @ across + 1j * (normals @ ahead)) ** 4).sum()) / 4
    across = np.cos(yaw) * across + np.sin(yaw) * ahead
    return np.stack([across, np.cross(up, across), up]).astype(np.float32)


def _uprightness(xyz: np.ndarray, normals: np.ndarray) -> float:
    """How much like a room this looks with z up. The weights are a rounded softmax fit to scans of known pose."""
    low, high = np.percentile(xyz, (1, 99), axis=0)
    extent = np.maximum(high - low, 1e-6)
    place = ((xyz - low) / extent).clip(0, 0.999)
    height, cell = place[:, 2], (place[:, :2] * _GRID).astype(int) @ (1, _GRID)
    level = np.abs(normals[:, 2]) > 0.85

    def covered(points: np.ndarray) -> float:
        return len(np.unique(cell[points])) / len(np.unique(cell))

    def lowness(points: np.ndarray) -> float:
        return 0.5 - height[points].mean() if points.any() else 0

    return float(
        1.5 * covered(level & (height < 0.1))  # a floor at the bottom
        - 0.6 * covered(level & (height > 0.9))  # often nothing at the top
        + 13 * lowness(((place > 0.1) & (place < 0.9)).all(1))  # furniture stands low
        + 6 * lowness(level)
        - 17 * np.mean(level & (height > 0.1) & (height < 0.9))  # on its side, inner walls would be vast shelves
        + 6 * np.log(np.sqrt(extent[0] * extent[1]) / extent[2]).clip(-1, 1)  # rooms are wider than they are high
    )


def metres_per_unit(extent: np.ndarray) -> float:
    """Metres, centimetres or millimetres if one of them gives a room's height; else whatever gives a usual one."""
    height = max(float(extent[2]), float(extent.max()) / 40)
    plausible = (factor for factor in (1, 0.01, 0.001) if _ROOM_HEIGHTS[0] <= height * factor <= _ROOM_HEIGHTS[1])
    return next(plausible, _USUAL_HEIGHT / height)
