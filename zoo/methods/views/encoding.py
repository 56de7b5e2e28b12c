"""A room's view vectors: shipped for the built-in rooms, stored for a gallery's, and only remembered for a visitor's."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from indexing.assets import ASSETS
from indexing.cache import atomic_path
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.index import stored_features
from indexing.progress import notice
from indexing.rooms.drawing import VERSION
from indexing.rooms.identity import room_digest
from indexing.rooms.room import Room
from zoo.image_encoder import ImageEncoder

_PRIVATE_ROOMS_KEPT = 512


def fingerprint(encoder: ImageEncoder) -> str:
    return digest_of(encoder.fingerprint, "room views", VERSION)


def view_vectors(rooms: Sequence[Room], encoder: ImageEncoder) -> list[np.ndarray | None]:
    """Raw features, (views, width) a room. None for a room that cannot be drawn, after a notice with the cause."""
    shipped = _shipped(shipped_path(encoder))
    keys = [None if room.private else room_digest(room) for room in rooms]
    wanted = [(room, key) for room, key in zip(rooms, keys, strict=True) if key and key not in shipped]
    features, found = stored_features(
        fingerprint(encoder),
        [key for _, key in wanted],
        lambda row: _pixels(wanted[row][0], encoder),
        lambda batch: np.stack([encoder.encode(views) for views in batch]),
        batch_size=1,
        label="Indexing rooms",
    )
    known = shipped | {key: features[row] for row, (_, key) in enumerate(wanted) if found[row]}
    return [known.get(key) if key else _private(room, encoder) for room, key in zip(rooms, keys, strict=True)]


def _pixels(room: Room, encoder: ImageEncoder) -> np.ndarray:
    from indexing.rooms.drawing.scene import open_scene
    from indexing.rooms.drawing.views import render_views

    return np.stack([encoder.read(view) for view in render_views(open_scene(room), encoder.preprocess.size)])


@lru_cache(_PRIVATE_ROOMS_KEPT)
def _private(room: Room, encoder: ImageEncoder) -> np.ndarray | None:
    try:
        return encoder.encode(_pixels(room, encoder))
    except InputError as error:
        notice(f"Skipped {error}")
        return None


def shipped_path(encoder: ImageEncoder) -> Path:
    return ASSETS / "rooms" / f"{fingerprint(encoder)}.npz"


def ship_vectors(rooms: Sequence[Room], encoder: ImageEncoder) -> None:
    """One byte a number, as steps from each channel's mean: half the size of fp16, at a cosine above 0.9999."""
    vectors = np.array(view_vectors(rooms, encoder), np.float32)
    mean = vectors.mean((0, 1))
    step = np.abs(vectors - mean).max((0, 1)) / 127
    codes = ((vectors - mean) / step).round().astype(np.int8)
    with atomic_path(shipped_path(encoder)) as scratch:
        np.savez_compressed(scratch, keys=[room_digest(room) for room in rooms], mean=mean, step=step, codes=codes)


@cache
def _shipped(path: Path) -> dict[str, np.ndarray]:
    if not path.exists():
        return {}
    with np.load(path) as file:
        return dict(zip(file["keys"].tolist(), file["mean"] + file["step"] * file["codes"], strict=True))
