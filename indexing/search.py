"""Exact scores and their best rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import normalize

from indexing.errors import InputError
from indexing.index import Index


class Searcher:
    """An index made ready for queries on a device."""

    def __init__(self, index: Index, device: str = "cpu") -> None:
        # A view of the same rows: caches hold searchers for as long as the gallery itself lives.
        self.gallery, self.features = replace(index.gallery), index.features
        self._vectors = unit_vectors(index.features, device)

    def scores(self, queries: torch.Tensor) -> np.ndarray:
        return cosine_scores(queries.to(self._vectors), self._vectors).cpu().numpy()

    def matching(self, where: Mapping[str, str]) -> np.ndarray:
        """A mask of the items whose columns have these values, whatever the letter case."""
        columns, mask = self.gallery.columns, np.ones(len(self.gallery), bool)
        for name, wanted in where.items():
            if name not in columns:
                raise InputError(f"the gallery has no column {name!r}; its columns: {', '.join(columns) or 'none'}")
            accepted = {value for value in set(columns[name]) if value.casefold() == wanted.casefold()}
            mask &= np.fromiter(map(accepted.__contains__, columns[name]), bool, len(mask))
        return mask


def unit_vectors(features: np.ndarray, device: str = "cpu") -> torch.Tensor:
    vectors = torch.from_numpy(features).to(device, torch.float32, copy=True)
    return normalize(vectors, dim=-1, out=vectors)


def cosine_scores(queries: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
    """[queries, items] from unit vectors. An item with several vectors scores by its best one."""
    if items.ndim == 2:
        return queries @ items.T
    return (queries @ items.flatten(0, 1).T).unflatten(1, items.shape[:2]).amax(dim=2)


def best_rows(scores: np.ndarray, k: int, groups: Sequence[str] | None = None) -> list[int]:
    """The k best rows, ties in gallery order. Rows at -inf are left out, and a group gives only its best row."""
    depth = k
    while True:
        depth = min(depth, len(scores))
        threshold = np.partition(scores, -depth)[-depth] if depth else np.inf
        candidates = np.flatnonzero((scores >= threshold) & (scores > -np.inf))
        ranked = candidates[np.argsort(-scores[candidates], kind="stable")].tolist()
        if groups is None:
            return ranked[:k]
        leaders: dict[str | int, int] = {}
        for row in ranked:
            leaders.setdefault(groups[row] or row, row)
        if len(leaders) >= k or depth == len(scores):
            return list(leaders.values())[:k]
        depth *= 4
