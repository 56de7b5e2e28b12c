"""Density-compensated affinity entropy: how little a text tells apart the rooms that it fits best."""

import numpy as np
from scipy.special import softmax

_LEAST_DISTANCE = 0.01  # duplicate rooms would otherwise have an infinite density
_ROWS = 1024


def density(vectors: np.ndarray, neighbours: int = 20) -> np.ndarray:
    """For each unit vector, one over the mean distance to its nearest others."""
    k = min(neighbours, len(vectors) - 1)
    if k < 1:
        return np.ones(len(vectors))
    means = []
    for start in range(0, len(vectors), _ROWS):
        squared = 2 - 2 * vectors[start : start + _ROWS] @ vectors.T
        squared[np.arange(len(squared)), start + np.arange(len(squared))] = np.inf
        means.append(np.sqrt(np.partition(squared, k - 1)[:, :k].clip(0)).mean(1))
    return 1 / np.maximum(np.concatenate(means), _LEAST_DISTANCE)


def affinity_entropy(scores: np.ndarray, densities: np.ndarray, k: int = 20, temperature: float = 0.05) -> float:
    """From 0, when one of the k best rooms stands out, to log k. The best are chosen before the correction."""
    best = np.argsort(-scores, kind="stable")[:k]
    p = softmax(scores[best] / np.sqrt(densities[best]) / temperature)
    return max(0.0, float(-(p * np.log(p + 1e-9)).sum()))
