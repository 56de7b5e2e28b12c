"""Incremental indexing: only content that the store lacks is encoded, and each batch is kept as it finishes."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Protocol

import numpy as np

from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.progress import notice, progress
from indexing.store import Damaged, VectorStore

_READERS = min(8, os.cpu_count() or 1)
_REPAIRS = 3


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
    features, found = _found_features(
        VectorStore(encoder.fingerprint),
        gallery.digests,
        lambda row: encoder.read(gallery.locate(row)),
        encoder.encode,
        encoder.batch_size,
        f"Indexing {gallery.name}",
    )
    if not found.any():
        raise InputError(f"the gallery {gallery.name} has no readable file")
    return Index(gallery if found.all() else gallery.select(np.flatnonzero(found).tolist()), features)


def index_so_far(gallery: Gallery, encoder: Encoder) -> Index | None:
    """What another thread or process has encoded by now, if anything."""
    store = VectorStore(encoder.fingerprint)
    with suppress(Damaged):  # whoever is indexing repairs it
        part = gallery.select(np.flatnonzero(store.has(gallery.digests)).tolist())
        return Index(part, store.get(part.digests)) if len(part) else None
    return None


def stored_features(
    fingerprint: str,
    keys: Sequence[str],
    read: Callable[[int], np.ndarray],
    encode: Callable[[np.ndarray], np.ndarray],
    *,
    batch_size: int,
    label: str,
) -> tuple[np.ndarray, np.ndarray]:
    """A row of features for each content key, and a mask of the readable ones. `read(row)` runs only for new keys."""
    features, found = _found_features(VectorStore(fingerprint), keys, read, encode, batch_size, label)
    if found.all():
        return features, found
    aligned = np.zeros((len(keys), *features.shape[1:]), features.dtype)
    aligned[found] = features
    return aligned, found


def _found_features(
    store: VectorStore,
    keys: Sequence[str],
    read: Callable[[int], np.ndarray],
    encode: Callable[[np.ndarray], np.ndarray],
    batch_size: int,
    label: str,
) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(_REPAIRS):
        with suppress(Damaged):
            found = store.has(keys)
            if missing := np.flatnonzero(~found).tolist():
                _encode_rows(store, keys, missing, read, encode, batch_size, label)
                found[missing] = store.has([keys[row] for row in missing])
            return store.get(list(compress(keys, found))) if found.any() else np.empty((0, 0), np.float16), found
    raise InputError(f"the index {store.path} is damaged again after each repair: check the disk")


def _encode_rows(
    store: VectorStore,
    keys: Sequence[str],
    rows: Sequence[int],
    read: Callable[[int], np.ndarray],
    encode: Callable[[np.ndarray], np.ndarray],
    batch_size: int,
    label: str,
) -> None:
    done: set[str] = set()
    with progress(label, len(rows)) as advance:
        loaded = _read_ahead(rows, read, window=2 * batch_size)
        while batch := list(islice(loaded, batch_size)):
            new = {}
            for row, result in batch:
                if isinstance(result, InputError):
                    notice(f"Skipped {result}")
                elif keys[row] not in done:  # copies are encoded once
                    new[keys[row]] = result
            if new:
                store.put(list(new), encode(np.stack(list(new.values()))))
                done.update(new)
            advance(len(batch))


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
