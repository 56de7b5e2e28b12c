"""The paper's pairs: a target drawn from a window of the ranks by similarity to the reference."""

import math

import numpy as np

from indexing.errors import InputError
from training.triplets.options import Window

_BLOCK = 256  # references whose similarities are in memory at once


def random_pairs(size: int, references: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """[pairs, 2]: each reference with `count` different other rows of a pool of `size`."""
    steps = _distinct_draws(1, size, len(references), count, random)
    return _paired(references, (references[:, None] + steps) % size)


def window_pairs(
    vectors: np.ndarray, references: np.ndarray, window: Window, count: int, random: np.random.Generator
) -> np.ndarray:
    """The same, from ranks [start, end) by falling cosine of the unit `vectors`. Rank 0 is the reference itself."""
    ranks = _distinct_draws(*_ranks(window, len(vectors)), len(references), count, random)
    targets = np.empty_like(ranks)
    for start in range(0, len(references), _BLOCK):
        block = references[start : start + _BLOCK]
        distances = -(vectors[block] @ vectors.T)
        distances[np.arange(len(block)), block] = -np.inf
        for place, row in enumerate(distances, start):
            targets[place] = np.argpartition(row, ranks[place])[ranks[place]]
    return _paired(references, targets)


def _ranks(window: Window, size: int) -> tuple[int, int]:
    start, end = window
    if isinstance(start, float):
        first = max(int(start * size), 1)
        return first, max(math.ceil(end * size), first + 1)
    if not max(start, 1) < min(end, size):
        raise InputError(
            f"a pool of {size:,} pictures has no target at ranks {start}:{end}: try fractions, as in 0.4:0.8"
        )
    return max(start, 1), min(int(end), size)


def _distinct_draws(start: int, end: int, rows: int, count: int, random: np.random.Generator) -> np.ndarray:
    return start + np.array([random.choice(end - start, min(count, end - start), replace=False) for _ in range(rows)])


def _paired(references: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.stack([references.repeat(targets.shape[1]), targets.ravel()], axis=1)
