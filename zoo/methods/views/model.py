"""Scores a room by how well its best views show each thing that a description names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numpy as np
import torch

from indexing.remembered import Remembered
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
_TEXTS_AT_ONCE, _PARTS_KEPT = 64, 256


@dataclass(frozen=True)
class Views:
    """Of one room or, with a leading axis, of many."""

    vectors: np.ndarray  # (views, width), unit length
    baselines: np.ndarray  # (views,) how well each view matches household things in general

    def scores(self, texts: np.ndarray) -> np.ndarray:
        """(texts, rooms). Each text finds its own best views, so the things named need not be in one picture."""
        views = torch.from_numpy(self.vectors).flatten(0, 1)  # for a few texts, PyTorch's product beats NumPy's
        cosines = (torch.tensor(texts, dtype=views.dtype) @ views.T).numpy().reshape(-1, *self.baselines.shape)
        return _soft_maximum(cosines - self.baselines, _OVER_VIEWS)


@dataclass(frozen=True)
class ViewsIndex:
    views: Views
    part_scores: Remembered[str, np.ndarray]  # each turn repeats the parts of the turns before it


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

    def build_index(self, encoded: Sequence[Views]) -> ViewsIndex:
        views = Views(np.stack([room.vectors for room in encoded]), np.stack([room.baselines for room in encoded]))
        return ViewsIndex(views, Remembered(_PARTS_KEPT))

    def room_vectors(self, index: ViewsIndex) -> np.ndarray:
        return unit(index.views.vectors.mean(1))

    def prepare(self, dialogues: Sequence[Dialogue], index: ViewsIndex, asking: bool = False) -> None:
        self.backbone.prepare_texts([part for dialogue in dialogues for part in _weighted_parts(dialogue.joined)[0]])

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        weighted = [_weighted_parts(text) for text in texts]
        vectors = iter(self._text_vectors([part for parts, _ in weighted for part in parts]))
        return unit(np.stack([weights @ np.stack([next(vectors) for _ in parts]) for parts, weights in weighted]))

    def score_vector(self, vector: np.ndarray, index: ViewsIndex) -> np.ndarray:
        return index.views.scores(vector[None])[0]

    def score_text(self, text: str, index: ViewsIndex) -> np.ndarray:
        def score(parts: list[str]) -> Iterator[np.ndarray]:
            for batch in batched(parts, _TEXTS_AT_ONCE):
                yield from index.views.scores(self._text_vectors(batch))

        parts, weights = _weighted_parts(text)
        return weights @ np.stack(index.part_scores.get(parts, score))


def _weighted_parts(text: str) -> tuple[list[str], np.ndarray]:
    """Half the weight is for the text as written and half for its phrases. Denials count against."""
    named, denied = split_phrases(text)
    # An encoder reads "no window" as "window".
    passages = split_passages(", ".join(named) if denied else text) or ([] if denied else [text])
    share = 0.5 if named or denied else 1
    weights = [share / len(passages) for _ in passages]
    weights += [sign * share / len(named + denied) for sign, group in ((1, named), (-1, denied)) for _ in group]
    return [*passages, *map(PROMPT.format, named + denied)], np.array(weights, np.float32)


def _soft_maximum(values: np.ndarray, temperature: float) -> np.ndarray:
    """Over the last axis: the maximum at temperature 0, tending to the mean as it rises."""
    top = values.max(-1)
    return top + temperature * np.log(np.exp((values - top[..., None]) / temperature).mean(-1))
