"""The frozen side of training, worked out once: features of the pairs, and each image's neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from indexing.cache import cache_dir
from indexing.digests import digest, digest_of
from indexing.index import build_index
from indexing.sealed import sealed_file
from zoo.backbones.backbone import Backbone
from zoo.methods.keds.building import caption_features, reuse_shipped_vectors
from zoo.methods.keds.neighbours import Neighbours
from zoo.methods.keds.pairs import read_pairs, sample_rows


@dataclass(eq=False)
class Corpus:
    backbone: Backbone
    images: np.ndarray  # raw features
    captions: Sequence[str]

    @staticmethod
    def read(sources: Sequence[str], backbone: Backbone, share: float, seed: int, need_captions: bool) -> "Corpus":
        pairs = read_pairs(sources, need_captions)
        rows = sample_rows(len(pairs), max(1, round(share * len(pairs))), seed)
        reuse_shipped_vectors(sources, backbone.images)
        index = build_index(pairs.select(rows.tolist()), backbone.images)
        return Corpus(backbone, index.features, index.gallery.columns["title"])

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def texts(self) -> np.ndarray:
        return caption_features(self.backbone, self.captions)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.backbone.compute.device, torch.float32)


def neighbours_once(queries: np.ndarray, among: Neighbours, count: int) -> np.ndarray:
    """Kept on disk, so the other stream and a resumed run do not search either."""
    key = digest_of([digest(np.ascontiguousarray(matrix).data) for matrix in (queries, among.rows)], count)
    path = cache_dir("neighbours") / f"{key}.npy"
    return np.load(sealed_file(path, lambda scratch: np.save(scratch, among.nearest_to_all(queries, count))))
