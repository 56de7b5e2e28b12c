"""One model's answers to a data set's queries, and how scores become them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice
from zoo.datasets.dataset import Dataset, Protocol

DEPTH = 100
WHOLE = 2**30  # the `known` depth of a ranking of the whole gallery
_BATCH = 64


@dataclass(frozen=True, eq=False)
class Rankings:
    """A row for each query. Images are positions in `ids`, and -1 pads a short list."""

    ids: Sequence[str]  # the data set's, then any that only a ranking file names
    top: np.ndarray  # [queries, depth], best first
    ranks: np.ndarray  # the target's, from 1; 0 when it is beyond a truncated list, or is not ranked at all
    used: np.ndarray  # False for a query that was left out because one of its images is missing
    subset_top: np.ndarray  # [queries, subset size]: the order within each query's subset
    known: np.ndarray  # how many places of each ranking are known: a truncated list's length, else WHOLE
    protocol: Protocol
    missing_images: int = 0
    details: Mapping[str, Any] = field(default_factory=dict)  # of rooms, as JSON: `metrics` by round, `note`, `turns`

    @property
    def full_protocol(self) -> str:
        """Missing images make another benchmark of it, so they are part of the protocol."""
        losses = {"images missing": self.missing_images, "queries left out": int((~self.used).sum())}
        return ", ".join([str(self.protocol), *(f"{count} {loss}" for loss, count in losses.items() if count)])

    def rank_text(self, query: int) -> str:
        if self.ranks[query]:
            return str(self.ranks[query])
        return f"> {self.known[query]}" if 0 < self.known[query] < WHOLE else "–"

    def listed(self, query: int, count: int | None = None) -> list[str]:
        return [self.ids[position] for position in self.top[query, :count] if position >= 0]


def rank_by_scores(
    dataset: Dataset,
    scored_ids: Sequence[str],
    scores: Callable[[list[int]], np.ndarray],
    asked: np.ndarray | None = None,
) -> Rankings:
    """Apply the protocol to `scores(query rows)`, whose columns are `scored_ids`. Ties go by gallery order.

    `asked` masks the queries that can be scored: by default, those whose reference is among the ids.
    """
    triplets, protocol = dataset.triplets, dataset.protocol
    columns = {item: column for column, item in enumerate(scored_ids)}
    top = np.full((len(triplets), DEPTH), -1, np.int32)
    subset_top = np.full((len(triplets), max(len(triplet.subset) for triplet in triplets)), -1, np.int32)
    ranks, used = np.zeros(len(triplets), np.int32), _answerable(dataset, set(scored_ids), asked)
    for category, listed in dataset.galleries.items():
        gallery = {item: at for at, item in enumerate(item for item in listed if item in columns)}
        gallery_columns = np.array([columns[item] for item in gallery], np.intp)
        positions = np.array([dataset.positions[item] for item in gallery], np.int32)
        rows = [row for row, triplet in enumerate(triplets) if triplet.category == category and used[row]]
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            for row, everything in zip(batch, _finite(scores(batch)), strict=True):
                triplet, found = triplets[row], everything[gallery_columns]
                if protocol.reference == "removed" and triplet.reference in gallery:
                    found[gallery[triplet.reference]] = -np.inf
                best = _best(found, DEPTH)
                top[row, : len(best)] = positions[best]
                targets = triplet.targets if protocol.fraction_recall else triplet.targets[:1]
                ranks[row] = _rank(found, [gallery[item] for item in targets if item in gallery])
                members = [item for item in triplet.subset if item in columns]
                members.sort(key=lambda item: (-everything[columns[item]], dataset.positions[item]))
                subset_top[row, : len(members)] = [dataset.positions[item] for item in members]
    needed = dataset.ids if asked is None else {item for listed in dataset.galleries.values() for item in listed}
    missing = sum(item not in columns for item in needed)
    return Rankings(dataset.ids, top, ranks, used, subset_top, np.full(len(triplets), WHOLE), protocol, missing)


def _answerable(dataset: Dataset, present: set[str], asked: np.ndarray | None) -> np.ndarray:
    used = np.array([triplet.reference in present for triplet in dataset.triplets]) if asked is None else asked.copy()
    if not dataset.protocol.fraction_recall:
        used &= np.array([present.issuperset(triplet.targets[:1]) for triplet in dataset.triplets])
    if not used.any():
        raise InputError(f"no query of {dataset} has both its reference and its target among the images")
    if not used.all():
        notice(f"{dataset}: left out {(~used).sum():,} of {len(used):,} queries, whose reference or target is missing")
    return used


def _finite(scores: np.ndarray) -> np.ndarray:
    if not np.isfinite(scores).all():
        raise InputError("the model gave scores that are not numbers (NaN or infinite), so nothing can be ranked")
    return scores


def _best(scores: np.ndarray, depth: int) -> np.ndarray:
    threshold = np.partition(scores, -depth)[-depth] if depth < len(scores) else -np.inf
    candidates = np.flatnonzero((scores >= threshold) & (scores > -np.inf))
    return candidates[np.argsort(-scores[candidates], kind="stable")[:depth]]


def _rank(scores: np.ndarray, targets: list[int]) -> int:
    """Of the best of the targets: one more than the count of items that come before it."""
    if not targets:
        return 0
    at = max(sorted(targets), key=scores.__getitem__)
    before = np.count_nonzero(scores[:at] >= scores[at]) + np.count_nonzero(scores[at:] > scores[at])
    return int(before) + 1 if scores[at] > -np.inf else 0
