"""Paired bootstrap intervals: every model is scored on the same resampled queries."""

import numpy as np

RESAMPLES = 2000
LEVEL = 95
_BLOCK = 100  # resamples held in memory at once


def resampled_means(values: np.ndarray, categories: np.ndarray, clusters: np.ndarray, seed: int = 0) -> np.ndarray:
    """[RESAMPLES, series] from `values` [queries, series].

    As the score is a mean over categories, each is resampled on its own. A cluster's queries are drawn together.
    """
    rng, names = np.random.default_rng(seed), np.unique(categories)
    means = np.zeros((RESAMPLES, values.shape[1]))
    for name in names:
        mask = categories == name
        _, members, sizes = np.unique(clusters[mask], return_inverse=True, return_counts=True)
        sums = np.zeros((len(sizes), values.shape[1]))
        np.add.at(sums, members, values[mask])
        for start in range(0, RESAMPLES, _BLOCK):
            draws = rng.integers(len(sizes), size=(_BLOCK, len(sizes))) + len(sizes) * np.arange(_BLOCK)[:, None]
            counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
            means[start : start + _BLOCK] += counts @ sums / (counts @ sizes)[:, None]
    return means / len(names)


def percentile_interval(samples: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(samples, [50 - LEVEL / 2, 50 + LEVEL / 2])
    return float(low), float(high)
