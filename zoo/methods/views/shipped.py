"""Vectors that come with the package, so that searching the built-in rooms encodes nothing but the query."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from indexing.cache import atomic_path
from indexing.rooms.drawing.cards import SHIPPED_CARDS


def shipped_path(fingerprint: str) -> Path:
    """A change of encoder, drawing or format changes the name, so a stale file is never read."""
    return SHIPPED_CARDS.parent / f"{fingerprint}.v1.npz"


def ship(fingerprint: str, vectors: Mapping[str, np.ndarray]) -> Path:
    """One byte a number, as steps from each channel's mean: half the size of fp16."""
    stacked = np.array(list(vectors.values()), np.float32)
    mean = stacked.reshape(-1, stacked.shape[-1]).mean(0)
    step = np.abs(stacked - mean).reshape(-1, len(mean)).max(0) / 127
    codes = ((stacked - mean) / step).round().astype(np.int8)
    with atomic_path(shipped_path(fingerprint)) as scratch:
        np.savez_compressed(scratch, keys=list(vectors), mean=mean, step=step, codes=codes)
    return shipped_path(fingerprint)


@cache
def shipped_vectors(fingerprint: str) -> dict[str, np.ndarray]:
    if not shipped_path(fingerprint).exists():
        return {}
    with np.load(shipped_path(fingerprint)) as file:
        return dict(zip(file["keys"].tolist(), file["mean"] + file["step"] * file["codes"], strict=True))
