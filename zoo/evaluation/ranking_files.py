"""Rankings made elsewhere, checked against a data set and brought under its protocol."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice
from zoo.datasets.dataset import Dataset
from zoo.evaluation.keys import Keys
from zoo.evaluation.rankings import DEPTH, WHOLE, Rankings
from zoo.evaluation.runs import Run, read_run

_ROW = 2**32  # a query's row and an image's position, as one number


@dataclass(frozen=True)
class _Lists:
    """Lists end to end: for each entry, its query's row and its image's position."""

    rows: np.ndarray
    images: np.ndarray
    count: int  # of the data set's queries

    def where(self, mask: np.ndarray) -> "_Lists":
        return _Lists(self.rows[mask], self.images[mask], self.count)

    def among(self, dataset: Dataset, wanted: Iterable[Sequence[str]]) -> np.ndarray:
        """A mask of the entries that are one of their own query's `wanted` images."""
        table = [[dataset.positions[item] for item in items] for items in wanted]
        width = max(map(len, table))
        padded = np.array([row + [-2] * (width - len(row)) for row in table], np.int32).reshape(self.count, width)
        mask = np.zeros(len(self.rows), bool)
        for column in padded.T:
            mask |= column[self.rows] == self.images
        return mask

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=self.count)

    @cached_property
    def places(self) -> np.ndarray:
        """Each entry's in its list, from 0."""
        starts = np.flatnonzero(np.diff(self.rows, prepend=-1))
        return np.arange(len(self.rows)) - np.repeat(starts, np.diff(starts, append=len(self.rows)))

    def table(self, depth: int) -> np.ndarray:
        table, kept = np.full((self.count, depth), -1, np.int32), self.places < depth
        table[self.rows[kept], self.places[kept]] = self.images[kept]
        return table


def read_rankings(dataset: Dataset, paths: Sequence[Path], partial: bool = False) -> Rankings:
    """One file, or CIRR's pair of a `recall` and a `recall_subset` file."""
    keys, positions, count = Keys(dataset), dict(dataset.positions), len(dataset.triplets)
    found, used, file = dict[bool, _Lists](), np.ones(count, bool), paths[0].name
    for run in (read_run(path, dataset.galleries.keys()) for path in paths):
        if run.of_subsets in found:
            raise InputError(f"{run.file}: of two files, one must be CIRR's recall and the other its recall_subset")
        if run.of_subsets and not dataset.protocol.subset_at:
            raise InputError(f"{run.file} ranks CIRR's subsets, and {dataset} has none")
        rows = keys.queries(run.queries, run.places_of_queries())
        found[run.of_subsets] = _fitted(run, rows, keys, positions)
        used &= keys.answered(rows, run.file, partial)
    given = found.get(False) or _Lists(np.empty(0, np.intp), np.empty(0, np.intp), count)
    lists, reference = _settle_references(dataset, given, file)
    subsets = found.get(True) or _ordered_subsets(dataset, lists, used)
    known, ranks = _known_depths(dataset, lists), np.zeros(count, np.int32)
    depth = None if dataset.protocol.fraction_recall else 1
    hits = np.flatnonzero(lists.among(dataset, (triplet.targets[:depth] for triplet in dataset.triplets)))
    answered, first = np.unique(lists.rows[hits], return_index=True)
    ranks[answered] = lists.places[hits[first]] + 1

    shortest = int(np.where(used, known, WHOLE).argmin())
    deepest = max(dataset.protocol.recall_at + dataset.protocol.map_at)
    if False in found and dataset.labelled and known[shortest] < deepest:
        query = dataset.triplets[shortest].id
        notice(f"{file}: query {query} has {known[shortest]} results, so deeper metrics are left out")
    subset_top = subsets.table(subsets.sizes[used].min(initial=DEPTH))
    protocol = replace(dataset.protocol, reference=reference)
    return Rankings(list(positions), lists.table(DEPTH), ranks, used, subset_top, known, protocol)


def _fitted(run: Run, rows: list[int], keys: Keys, positions: dict[str, int]) -> _Lists:
    """Adds to `positions` the images of a gallery that has no listing."""
    dataset = keys.dataset
    named = [-1 if item is None else positions.setdefault(item, len(positions)) for item in map(keys.image, run.names)]
    images = np.array(named, np.intp)[run.entries]
    lists = _Lists(np.repeat(np.array(rows, np.intp), run.sizes), images, len(dataset.triplets))
    if run.of_subsets:
        allowed = lists.among(dataset, (triplet.subset for triplet in dataset.triplets))
    else:
        allowed = images >= 0 if dataset.absent_listing else _in_gallery(dataset, lists.rows, images)
    pairs = lists.rows * _ROW + images
    if allowed.all() and np.diff(np.sort(pairs)).all():
        return lists
    is_first = np.zeros(len(pairs), bool)
    is_first[np.unique(pairs, return_index=True)[1]] = True
    entry = int((allowed & is_first).argmin())
    triplet, written = dataset.triplets[lists.rows[entry]], run.names[run.entries[entry]]
    gallery = f"the {triplet.category} gallery" if len(dataset.galleries) > 1 else "the gallery"
    fault = "is listed twice" if allowed[entry] else f"is not in {'its subset' if run.of_subsets else gallery}"
    raise InputError(f"{run.place_of_entry(entry)}: {written[:80]!r} {fault} for query {triplet.id} of {dataset}")


def _in_gallery(dataset: Dataset, rows: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Whether each image is in the gallery of its query."""
    numbers = {category: number for number, category in enumerate(dataset.galleries)}
    member = np.zeros((len(numbers), len(dataset.ids) + 1), bool)  # the last column is for the position -1
    for category, ids in dataset.galleries.items():
        member[numbers[category], [dataset.positions[item] for item in ids]] = True
    return member[np.array([numbers[triplet.category] for triplet in dataset.triplets])[rows], images]


def _references(dataset: Dataset) -> np.ndarray:
    return np.array([dataset.positions[triplet.reference] for triplet in dataset.triplets])


def _settle_references(dataset: Dataset, lists: _Lists, file: str) -> tuple[_Lists, str]:
    """Take references out if the protocol does. Gives what became of them: a file without any has removed them."""
    protocol, references = dataset.protocol, _references(dataset)
    is_reference = references[lists.rows] == lists.images
    if not is_reference.any():
        rankable = protocol.reference and _in_gallery(dataset, np.arange(lists.count), references).any()
        return lists, "removed" if rankable else protocol.reference
    if protocol.reference == "kept" or protocol.files_as_submitted:
        return lists, "kept"
    notice(f"{file}: took the query's reference out of {is_reference.sum():,} lists, as the protocol asks")
    return lists.where(~is_reference), "removed"


def _known_depths(dataset: Dataset, lists: _Lists) -> np.ndarray:
    """A list that lacks nothing of its gallery but the reference is whole."""
    if dataset.absent_listing:
        return lists.sizes
    references = _references(dataset)
    unlisted = _in_gallery(dataset, np.arange(lists.count), references)
    unlisted[lists.rows[references[lists.rows] == lists.images]] = False
    sizes = np.array([len(dataset.galleries[triplet.category]) for triplet in dataset.triplets])
    return np.where(lists.sizes + unlisted == sizes, WHOLE, lists.sizes)


def _ordered_subsets(dataset: Dataset, lists: _Lists, used: np.ndarray) -> _Lists:
    """Lists that each hold all of their subset also order it. Otherwise no subset is known."""
    members = lists.where(lists.among(dataset, (triplet.subset for triplet in dataset.triplets)))
    whole = (members.sizes == [len(triplet.subset) for triplet in dataset.triplets])[used].all()
    return members.where(np.full(len(members.rows), whole))
