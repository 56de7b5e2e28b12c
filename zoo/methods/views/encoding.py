"""A room's view vectors: shipped for the built-in rooms, stored for a gallery's, only remembered for a visitor's."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.index import stored_features
from indexing.progress import notice
from indexing.rooms.drawing import VERSION
from indexing.rooms.identity import room_digest
from indexing.rooms.room import Room
from zoo.backbones.backbone import Backbone
from zoo.image_encoder import ImageEncoder
from zoo.methods.views.shipped import shipped_vectors

PROMPT = "a photo of a {}"
_THINGS = Path(__file__).with_name("things.txt")
_PRIVATE_ROOMS_KEPT = 512
_VIEWS = 24


def views_fingerprint(encoder: ImageEncoder) -> str:
    return digest_of(encoder.fingerprint, "room views", VERSION)


def view_vectors(rooms: Sequence[Room], encoder: ImageEncoder) -> list[np.ndarray | None]:
    """Raw features, (views, width) a room. None for a room that cannot be drawn, after a notice with the cause."""
    shipped = shipped_vectors(views_fingerprint(encoder))
    keys = [None if room.private else room_digest(room) for room in rooms]
    wanted = [(room, key) for room, key in zip(rooms, keys, strict=True) if key and key not in shipped]
    features, found = stored_features(
        views_fingerprint(encoder),
        [key for _, key in wanted],
        lambda row: _pixels(wanted[row][0], encoder),
        lambda batch: np.stack([_features(views, encoder) for views in batch]),
        batch_size=1,
        label="Indexing rooms",
    )
    known = shipped | {key: features[row] for row, (_, key) in enumerate(wanted) if found[row]}
    return [known.get(key) if key else _private(room, encoder) for room, key in zip(rooms, keys, strict=True)]


def _pixels(room: Room, encoder: ImageEncoder) -> np.ndarray:
    from indexing.rooms.drawing.scene import open_scene
    from indexing.rooms.drawing.views import render_views

    return np.stack([encoder.read(view) for view in render_views(open_scene(room), encoder.preprocess.size)])


def _features(views: np.ndarray, encoder: ImageEncoder) -> np.ndarray:
    """A room with half as many views has each of them twice, which changes no score and gives all rooms one shape."""
    features = encoder.encode(views)
    return np.resize(features, (_VIEWS, features.shape[1]))


@lru_cache(_PRIVATE_ROOMS_KEPT)
def _private(room: Room, encoder: ImageEncoder) -> np.ndarray | None:
    try:
        return _features(_pixels(room, encoder), encoder)
    except InputError as error:
        notice(f"Skipped {error}")
        return None


def things_fingerprint(backbone: Backbone) -> str:
    return digest_of(backbone.images.fingerprint, _thing_prompts())


def thing_vectors(backbone: Backbone) -> dict[str, np.ndarray]:
    """Raw features of the commonest household things, by prompt."""
    if not backbone.tuned and (shipped := shipped_vectors(things_fingerprint(backbone))):
        return shipped
    backbone.prepare_texts(prompts := _thing_prompts())
    return dict(zip(prompts, backbone.encode_texts(prompts).detach().cpu().numpy(), strict=True))


def _thing_prompts() -> list[str]:
    return [PROMPT.format(thing) for thing in _THINGS.read_text(encoding="utf-8").splitlines()]
