"""Fuses the vectors of a dialogue's answers into one."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

CENTRAL = 0.95  # of the radius; the paper says only "near the surface"


def fuse(answers: np.ndarray, probed: Sequence[bool], query: np.ndarray, newer_weight: float = 0.75) -> np.ndarray:
    """Halfway between the centre of the ball that encloses the chains and the mean of those well inside it."""
    points = chain_ends(answers, probed, query, newer_weight)
    centre, radius = enclosing_ball(points)
    central = points[np.linalg.norm(points - centre, axis=1) < CENTRAL * radius]
    return _unit(centre + central.mean(0) if len(central) else centre)


def chain_ends(answers: np.ndarray, probed: Sequence[bool], query: np.ndarray, newer_weight: float) -> np.ndarray:
    """An answer to a probe is blended into the one before it; any other starts a chain."""
    ends: list[np.ndarray] = []
    for vector, follows in zip(answers, probed, strict=True):
        if follows:
            vector = _unit(newer_weight * vector + (1 - newer_weight) * (ends.pop() if ends else query))
        ends.append(vector)
    return np.stack(ends)


def enclosing_ball(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The exact smallest ball around unit vectors: its centre is the point of their hull nearest the origin."""
    weights = nnls(np.vstack([points.T, np.ones(len(points))]), np.append(np.zeros(points.shape[1]), 1))[0]
    centre = (weights / weights.sum() @ points).astype(points.dtype)
    return centre, float(np.linalg.norm(points - centre, axis=1).max())


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.linalg.norm(vector), 1e-9)
