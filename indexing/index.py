"""Incremental indexing: only content that the store lacks is encoded, and each batch is kept as it finishes."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.progress import notice, progress
from indexing.store import VectorStore

_READERS = min(8, os.cpu_count() or 1)


class Encoder(Protocol):
    """Turns files into arrays of one shape: [width], or [vectors, width] for several vectors an item."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever the weights or the preprocessing do."""

    @property
    def batch_size(self) -> int: ...

    def read(self, path: Path) -> np.ndarray:
        """Decode and preprocess one file, or raise InputError. Called from several threads."""

    def encode(self, batch: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Index:
    """The readable items of a gallery and their raw features, row for row."""

    gallery: Gallery
    features: np.ndarray


def build_index(gallery: Gallery, encoder: Encoder) -> Index:
    """Encode what is new in a gallery. Unreadable files are named and left out."""
    if gallery.shipped_vectors and (shipped := gallery.shipped_vectors / f"{encoder.fingerprint}.npy").exists():
        return Index(gallery, np.load(shipped, mmap_mode="c"))
    features, found = stored_features(
        encoder.fingerprint,
        gallery.digests,
        lambda row: encoder.read(gallery.locate(row)),
        encoder.encode,
        batch_size=encoder.batch_size,
        label=f"Indexing {gallery.name}",
    )
    if not found.any():
        raise InputError(f"the gallery {gallery.name} has no readable file")
    if found.all():
        return Index(gallery, features)
    return Index(gallery.select(np.flatnonzero(found).tolist()), features[found])


def stored_features(
    fingerprint: str,
    keys: Sequence[str],
    read: Callable[[int], np.ndarray],
    encode: Callable[[np.ndarray], np.ndarray],
    *,
    batch_size: int,
    label: str,
) -> tuple[np.ndarray, np.ndarray]:
    """Features for content keys, and a mask of the rows that have them. `read(row)` runs only for missing keys."""
    store = VectorStore(fingerprint)
    features, found = store.get(keys)
    missing = np.flatnonzero(~found).tolist()
    if not missing:
        return features, found
    first_rows = sorted({keys[row]: row for row in reversed(missing)}.values())
    failed: dict[str, int] = {}
    with progress(label, len(first_rows)) as advance:
        loaded = _read_ahead(first_rows, read, window=2 * batch_size)
        while batch := list(islice(loaded, batch_size)):
            readable = {keys[row]: result for row, result in batch if not isinstance(result, InputError)}
            for row, result in batch:
                if isinstance(result, InputError):
                    notice(f"Skipped {result}")
                    failed[keys[row]] = row
            if readable:
                store.put(list(readable), encode(np.stack(list(readable.values()))))
            advance(len(batch))
    copies = [row for row in missing if failed.get(keys[row], row) != row]
    for _, result in _read_ahead(copies, read, window=batch_size):  # each copy of a bad file is named too
        if isinstance(result, InputError):
            notice(f"Skipped {result}")
    return store.get(keys) if len(failed) < len(first_rows) else (features, found)


def _read_ahead(
    rows: Sequence[int], read: Callable[[int], np.ndarray], window: int
) -> Iterator[tuple[int, np.ndarray | InputError]]:
    def attempt(row: int) -> tuple[int, np.ndarray | InputError]:
        try:
            return row, read(row)
        except InputError as error:
            return row, error

    with ThreadPoolExecutor(_READERS) as pool:
        pending: deque[Future[tuple[int, np.ndarray | InputError]]] = deque()
        for row in rows:
            pending.append(pool.submit(attempt, row))
            if len(pending) > window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
