"""Scores a room by how well its best views show each thing that a description names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexing.rooms.drawing.mesh import unit
from indexing.rooms.identity import room_digest
from indexing.rooms.room import Room
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.methods.views.encoding import PROMPT, thing_vectors, view_vectors, views_fingerprint
from zoo.methods.views.phrases import split_passages, split_phrases
from zoo.methods.views.shipped import shipped_vectors
from zoo.records import ModelRecord
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.model import DualEncoder

# Temperatures, in cosine units, chosen on renders of training rooms' boxes.
_OVER_THINGS, _OVER_VIEWS = 0.015, 0.006
_TEXTS_AT_ONCE = 64


@dataclass(frozen=True)
class Views:
    """Of one room or, with a leading axis, of many."""

    vectors: np.ndarray  # (views, width), unit length
    baselines: np.ndarray  # (views,) how well each view matches household things in general


class ViewsModel(DualEncoder):
    """Each view's baseline comes off its cosines. Otherwise a few cluttered views win every query, and clean
    renders of generated rooms always beat real scans. It depends on no other room, so scores survive a change of
    gallery."""

    needs_labels = False

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        self.backbone = Backbone.of(record, compute)

    @cached_property
    def _common(self) -> dict[str, np.ndarray]:
        return thing_vectors(self.backbone)

    @cached_property
    def _things(self) -> np.ndarray:
        return unit(np.stack(list(self._common.values())))

    def _text_vectors(self, texts: Sequence[str]) -> np.ndarray:
        new = [text for text in texts if text not in self._common]
        found = dict(zip(new, self.backbone.encode_texts(new).detach().cpu().numpy(), strict=True)) if new else {}
        return unit(np.stack([found[text] if text in found else self._common[text] for text in texts]))

    def encode_rooms(self, rooms: Sequence[Room]) -> list[Views | None]:
        found = view_vectors(rooms, self.backbone.images)
        return [None if features is None else self._views(unit(features.astype(np.float32))) for features in found]

    def has_shipped(self, rooms: Sequence[Room]) -> bool:
        """Whether all these rooms' vectors came with the package, so that indexing them is instant."""
        shipped = shipped_vectors(views_fingerprint(self.backbone.images))
        return all(not room.scan and room_digest(room) in shipped for room in rooms)

    def _views(self, vectors: np.ndarray) -> Views:
        return Views(vectors, _soft_maximum(vectors @ self._things.T, _OVER_THINGS))

    def build_index(self, encoded: Sequence[Views]) -> Views:
        return Views(np.stack([room.vectors for room in encoded]), np.stack([room.baselines for room in encoded]))

    def room_vectors(self, index: Views) -> np.ndarray:
        return unit(index.vectors.mean(1))

    def prepare(self, dialogues: Sequence[Dialogue], index: Views, asking: bool = False) -> None:
        self.backbone.prepare_texts([part for dialogue in dialogues for part in _weighted_parts(dialogue.joined)[0]])

    def _parts(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        parts, weights = _weighted_parts(text)
        return self._text_vectors(parts), np.array(weights, np.float32)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return unit(np.stack([weights @ vectors for vectors, weights in map(self._parts, texts)]))

    def score_vector(self, vector: np.ndarray, index: Views) -> np.ndarray:
        return _scores(vector[None].astype(np.float32), index)[0]

    def score_text(self, text: str, index: Views) -> np.ndarray:
        vectors, weights = self._parts(text)
        batches = range(0, len(vectors), _TEXTS_AT_ONCE)
        return weights @ np.concatenate([_scores(vectors[at : at + _TEXTS_AT_ONCE], index) for at in batches])


def _weighted_parts(text: str) -> tuple[list[str], list[float]]:
    """Half the weight is for the text as written and half for its phrases. Denials count against."""
    named, denied = split_phrases(text)
    # An encoder reads "no window" as "window".
    passages = split_passages(", ".join(named) if denied else text) or ([] if denied else [text])
    share = 0.5 if named or denied else 1
    weights = [share / len(passages) for _ in passages]
    weights += [sign * share / len(named + denied) for sign, group in ((1, named), (-1, denied)) for _ in group]
    return [*passages, *map(PROMPT.format, named + denied)], weights


def _scores(texts: np.ndarray, index: Views) -> np.ndarray:
    """(texts, rooms). Each text finds its own best views, so the things named need not be in one picture."""
    cosines = (index.vectors.reshape(-1, texts.shape[1]) @ texts.T).T.reshape(len(texts), *index.baselines.shape)
    return _soft_maximum(cosines - index.baselines, _OVER_VIEWS)


def _soft_maximum(values: np.ndarray, temperature: float) -> np.ndarray:
    """Over the last axis: the maximum at temperature 0, tending to the mean as it rises."""
    top = values.max(-1)
    return top + temperature * np.log(np.exp((values - top[..., None]) / temperature).mean(-1))
