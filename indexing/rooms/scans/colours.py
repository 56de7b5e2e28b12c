"""Colours on any of the scales that scans use, brought to 0-255."""

import numpy as np

UNCOLOURED = 205.0


def to_bytes(colours: np.ndarray | None) -> np.ndarray | None:
    """float32 RGB from 0 to 255, given -1 to 1, 0 to 1, 0 to 255 or 16 bits. None if there are no colours."""
    if colours is None or np.ndim(colours) != 2 or not len(colours):
        return None
    rgb = np.nan_to_num(np.asarray(colours)[:, :3].astype(np.float32), posinf=0, neginf=0)
    low, high = np.percentile(rgb[:: len(rgb) // 100_000 + 1], (0.1, 99.9))
    if high > 300:
        rgb /= 257
    elif high <= 1.5 and colours.dtype.kind == "f":
        rgb = (rgb + 1) * 127.5 if low < -0.05 else rgb * 255
    return rgb.clip(0, 255)


def from_linear(rgb: np.ndarray) -> np.ndarray:
    return 255 * (rgb / 255) ** (1 / 2.2)


def to_linear(rgb: np.ndarray) -> np.ndarray:
    return 255 * (rgb / 255) ** 2.2
