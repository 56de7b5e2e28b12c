"""From query vectors to an index's best rows: exactly or, for a large index, through a shortlist."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.nn.functional import normalize

from indexing.digests import digest, digest_of
from indexing.errors import InputError
from indexing.index import Index
from indexing.progress import notice

if TYPE_CHECKING:
    from indexing.approximate import Shortlister

APPROXIMATE_FROM = 200_000
_SHORTLIST = 400

Filters = Mapping[str, str | Sequence[str]]
Ranking = list[tuple[int, float]]  # rows and their scores, best first


class Searcher:
    """An index made ready for queries on a device."""

    def __init__(self, index: Index, device: str = "cpu", exact: bool = False) -> None:
        # A copy, so that a cache which holds searchers for as long as the gallery lives does not keep it alive.
        self.gallery, self.features, self._device = replace(index.gallery), index.features, device
        self._is_large = len(self.features) >= APPROXIMATE_FROM and self.features.ndim == 2 and not exact
        self._lock = threading.Lock()

    def scores(self, queries: torch.Tensor) -> np.ndarray:
        """Exact scores [queries, items]."""
        with self._lock:
            vectors = self._vectors
        return cosine_scores(queries.to(vectors), vectors).cpu().numpy()

    def rank(self, queries: torch.Tensor, k: int, left_out: Sequence[Sequence[int]], where: Filters) -> list[Ranking]:
        """Each query's k best rows that match `where`, without its `left_out` rows, and one row a group."""
        allowed = self._matching(where) if where else np.ones(len(self.features), bool)
        if self.shortlister():
            pairs = zip(queries.float().cpu().numpy(), left_out, strict=True)
            return [self._rank_large(query, k, skipped, allowed) for query, skipped in pairs]
        everything = np.arange(len(self.features))
        answers = zip(self.scores(queries), left_out, strict=True)
        return [self._best(everything, scores, k, skipped, allowed) for scores, skipped in answers]

    def shortlister(self) -> "Shortlister | None":
        """What makes a large index fast. Built on first use, then cached on disk."""
        with self._lock:
            return self._shortlister

    @cached_property
    def _vectors(self) -> torch.Tensor:
        return unit_vectors(self.features, self._device)

    @cached_property
    def _shortlister(self) -> "Shortlister | None":
        if not self._is_large:
            return None
        if not find_spec("faiss"):
            notice("This gallery would be searched much faster, in less memory, with the extra `faiss` installed")
            return None
        from indexing.approximate import Shortlister

        # The items' digests say what was encoded; a sample of the features says by what.
        sample = self._read(np.linspace(0, len(self.features) - 1, 16).astype(int))
        key = digest_of(digest(" ".join(self.gallery.digests).encode()), digest(sample.tobytes()))
        return Shortlister(self._read, len(self.features), key)

    def _rank_large(self, query: np.ndarray, k: int, left_out: Sequence[int], allowed: np.ndarray) -> Ranking:
        shortlister = self.shortlister()
        assert shortlister
        matching = int(np.count_nonzero(allowed))
        depth = max(_SHORTLIST, 8 * k) * len(allowed) // max(1, matching)
        # Under a narrow filter, scoring all that it lets through is both cheaper and exact.
        while depth <= min(shortlister.max_depth, matching):
            rows = shortlister(query, depth)
            rows = rows[allowed[rows]]
            if len(ranking := self._best(rows, self._read(rows) @ query, k, left_out, allowed)) == k:
                return ranking
            depth *= 4
        rows = np.flatnonzero(allowed)
        scores = [self._read(block) @ query for block in np.array_split(rows, len(rows) // 16_384 + 1)]
        return self._best(rows, np.concatenate(scores), k, left_out, allowed)

    def _read(self, rows: np.ndarray) -> np.ndarray:
        """Unit vectors of ascending rows. Read from the file: a memory map's pages would stay resident."""
        features = self.features
        if not isinstance(features, np.memmap) or not features.filename or not len(rows):
            return unit_vectors(np.asarray(features[rows])).numpy()
        found = np.empty((len(rows), features.shape[1]), features.dtype)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        with Path(features.filename).open("rb", buffering=0) as file:
            for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
                file.seek(features.offset + int(rows[start]) * features.strides[0])
                file.readinto(found[start:end].data)
        return unit_vectors(found).numpy()

    def _best(
        self, rows: np.ndarray, scores: np.ndarray, k: int, left_out: Sequence[int], allowed: np.ndarray
    ) -> Ranking:
        """Ties go to the earlier row."""
        scores = np.where(allowed[rows] & ~np.isin(rows, left_out), scores, -np.inf)
        groups, depth = self.gallery.columns.get("group"), k
        while True:
            leaders: dict[str | int, tuple[int, float]] = {}
            for position in best_rows(scores, depth):
                row = int(rows[position])
                leaders.setdefault(groups[row] if groups and groups[row] else row, (row, float(scores[position])))
            if len(leaders) >= k or depth >= len(scores):
                return list(leaders.values())[:k]
            depth *= 4

    def _matching(self, where: Filters) -> np.ndarray:
        """A mask of the items that have one of the wanted values in each column, whatever the letter case."""
        columns, mask = self.gallery.columns, np.ones(len(self.gallery), bool)
        for given, wanted in where.items():
            name = given if given in columns else {name.casefold(): name for name in columns}.get(given.casefold())
            if name is None:
                raise InputError(f"the gallery has no column {given!r}; its columns: {', '.join(columns) or 'none'}")
            folded = {value.casefold() for value in ([wanted] if isinstance(wanted, str) else wanted)}
            accepted = {value for value in set(columns[name]) if value.casefold() in folded}
            mask &= np.fromiter(map(accepted.__contains__, columns[name]), bool, len(mask))
        return mask


def parse_filters(conditions: Iterable[str]) -> Filters:
    """From COLUMN=VALUE strings."""
    filters: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"write the filter {condition!r} as COLUMN=VALUE")
        filters.setdefault(name, []).append(value)
    return filters


def unit_vectors(features: np.ndarray, device: str = "cpu") -> torch.Tensor:
    vectors = torch.from_numpy(features).to(device, torch.float32, copy=True)
    return normalize(vectors, dim=-1, out=vectors)


def cosine_scores(queries: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
    """[queries, items] from unit vectors. An item with several vectors scores by its best one."""
    if items.ndim == 2:
        return queries @ items.T
    return (queries @ items.flatten(0, 1).T).unflatten(1, items.shape[:2]).amax(dim=2)


def best_rows(scores: np.ndarray, k: int) -> list[int]:
    """The positions of the k best scores, ties in order. Those at -inf are left out."""
    k = min(k, len(scores))
    threshold = np.partition(scores, -k)[-k] if k else np.inf
    candidates = np.flatnonzero((scores >= threshold) & (scores > -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")][:k].tolist()
