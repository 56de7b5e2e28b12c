"""Rankings made elsewhere: a CIRR or CIRCO submission, any JSON object of that kind, or a TREC run."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice
from indexing.tables import read_json, read_text
from zoo.datasets.dataset import Dataset
from zoo.evaluation.keys import Keys
from zoo.evaluation.rankings import DEPTH, WHOLE, Rankings

# A query's key, where it is in the file, and its images' keys, best first, each with its line (0 in JSON).
_Entry = tuple[str, str, list[tuple[str, int]]]
_Lists = dict[int, list[str]]


def read_rankings(dataset: Dataset, paths: Sequence[Path], partial: bool = False) -> Rankings:
    """One file, or CIRR's pair of a `recall` and a `recall_subset` file."""
    keys, found = Keys(dataset), dict[bool, _Lists]()
    used = np.ones(len(dataset.triplets), bool)
    for path in paths:
        of_subsets, entries = _entries(path, dataset)
        if of_subsets in found:
            raise InputError(f"{path.name}: of two files, one must be CIRR's recall and the other its recall_subset")
        found[of_subsets] = _checked(keys, entries, path.name, of_subsets)
        used &= keys.answered(found[of_subsets], path.name, partial)
    lists, subsets, name = found.get(False, {}), found.get(True), paths[0].name
    reference = _settle_references(dataset, lists, name) if lists else dataset.protocol.reference
    rankings = _as_arrays(dataset, lists, subsets, used)
    shortest = int(np.where(used, rankings.known, WHOLE).argmin())
    deepest = max(dataset.protocol.recall_at + dataset.protocol.map_at)
    if lists and dataset.labelled and rankings.known[shortest] < deepest:
        notice(
            f"{name}: query {dataset.triplets[shortest].id} has {rankings.known[shortest]} results, "
            "so deeper metrics are left out"
        )
    return replace(rankings, protocol=replace(dataset.protocol, reference=reference))


def _entries(path: Path, dataset: Dataset) -> tuple[bool, Iterator[_Entry]]:
    """Whether the file ranks subsets, and its lists."""
    text = read_text(path)
    if not text.lstrip().startswith(("{", "[")):
        return False, _trec_entries(text, path.name)
    if not isinstance(stored := read_json(path), dict):
        raise InputError(f"{path.name}: expected one JSON object that maps each query's id to a list of images")
    json.loads(text, object_pairs_hook=lambda pairs: _refuse_repeats(pairs, path.name))
    metric, version = stored.pop("metric", "recall"), stored.pop("version", "rc2")
    if metric not in ("recall", "recall_subset") or version != "rc2":
        raise InputError(f'{path.name}: expected "version": "rc2" and "metric": "recall" or "recall_subset"')
    if metric == "recall_subset" and not dataset.protocol.subset_at:
        raise InputError(f"{path.name} ranks CIRR's subsets, and {dataset} has none")
    return metric == "recall_subset", _json_entries(stored, path.name, dataset)


def _refuse_repeats(pairs: list[tuple[str, Any]], file: str) -> None:
    seen: set[str] = set()
    for key, _ in pairs:
        if key in seen:
            raise InputError(f"{file}: the query {key[:80]!r} is given twice")
        seen.add(key)


def _json_entries(stored: dict[str, Any], file: str, dataset: Dataset) -> Iterator[_Entry]:
    for key, value in stored.items():
        lists = {key: value}
        if key in dataset.galleries and isinstance(value, list | dict):  # a category's rows
            rows = value.items() if isinstance(value, dict) else enumerate(value)
            lists = {f"{key}-{row}": items for row, items in rows}
        for query, items in lists.items():
            place = f"{file}, query {query[:80]}"
            if not isinstance(items, list) or not all(isinstance(item, str | int) for item in items):
                raise InputError(f"{place}: expected a list of image ids, best first")
            yield query, place, [(str(item), 0) for item in items]


def _trec_entries(text: str, file: str) -> Iterator[_Entry]:
    """As in trec_eval, the score orders a list. The rank column breaks ties."""
    runs: defaultdict[str, list[tuple[float, float, int, str]]] = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        if not (cells := line.split()) or cells[0].startswith("#"):
            continue
        try:
            rank, score = (float(cells[3]), float(cells[4])) if len(cells) in (6, 7) else (math.nan, math.nan)
        except ValueError:
            rank = score = math.nan
        if math.isnan(rank) or math.isnan(score):
            raise InputError(
                f"{file}, line {number}: expected a TREC run's `query Q0 image rank score tag`, found {line[:80]!r}"
            )
        runs[cells[0]].append((-score, rank, number, cells[2]))
    for query, run in runs.items():
        place = f"{file}, line {run[0][2]}"
        run.sort()
        if run[0][0] != run[-1][0] and all(a[1] > b[1] for a, b in zip(run, run[1:], strict=False)):  # noqa: RUF007
            raise InputError(f"{place}: query {query[:80]} has scores that rise with the rank; negate distances")
        yield query, place, [(item, number) for _, _, number, item in run]


def _checked(keys: Keys, entries: Iterator[_Entry], file: str, of_subsets: bool) -> _Lists:
    dataset, lists, image = keys.dataset, dict[int, list[str]](), cache(keys.image)
    galleries = {category: set(ids) for category, ids in dataset.galleries.items()}
    for key, place, items in entries:
        if (row := keys.query(key, place)) in lists:
            raise InputError(f"{place}: the query {key!r} is given twice")
        triplet, listed = dataset.triplets[row], dict[str, None]()
        allowed = triplet.subset if of_subsets else galleries[triplet.category]
        for position, (written, line) in enumerate(items, 1):
            item = image(written)
            known = item in allowed or (item is not None and dataset.absent_listing)
            if item is None or not known or item in listed:
                gallery = f"the {triplet.category} gallery" if len(galleries) > 1 else "the gallery"
                fault = "is listed twice" if known else f"is not in {'its subset' if of_subsets else gallery}"
                where = f"{file}, line {line}" if line else f"{place}, rank {position}"
                raise InputError(f"{where}: {written[:80]!r} {fault} for query {triplet.id} of {dataset}")
            listed[item] = None
        lists[row] = list(listed)
    return lists


def _settle_references(dataset: Dataset, lists: _Lists, file: str) -> str:
    """Take references out if the protocol does. Gives what became of them: a file without any has removed them."""
    protocol = dataset.protocol
    holding = [row for row, items in lists.items() if dataset.triplets[row].reference in items]
    if not holding:
        rankable = protocol.reference and any(t.reference in dataset.galleries[t.category] for t in dataset.triplets)
        return "removed" if rankable else protocol.reference
    if protocol.reference == "kept" or protocol.files_as_submitted:
        return "kept"
    for row in holding:
        lists[row].remove(dataset.triplets[row].reference)
    notice(f"{file}: took the query's reference out of {len(holding):,} lists, as the protocol asks")
    return "removed"


def _as_arrays(dataset: Dataset, lists: _Lists, subsets: _Lists | None, used: np.ndarray) -> Rankings:
    count, positions = len(dataset.triplets), dict(dataset.positions)
    top, ranks, known = np.full((count, DEPTH), -1, np.int32), np.zeros(count, np.int32), np.zeros(count, np.int32)
    galleries = {category: set(ids) for category, ids in dataset.galleries.items()}
    for row, items in lists.items():
        triplet, gallery = dataset.triplets[row], galleries[dataset.triplets[row].category]
        top[row, : min(len(items), DEPTH)] = [positions.setdefault(item, len(positions)) for item in items[:DEPTH]]
        targets = set(triplet.targets if dataset.protocol.fraction_recall else triplet.targets[:1])
        ranks[row] = next((rank for rank, item in enumerate(items, 1) if item in targets), 0)
        unlisted = len(gallery) - len(items) - (triplet.reference in gallery and triplet.reference not in items)
        known[row] = WHOLE if gallery and not unlisted else len(items)
    if subsets is None:  # a list that holds all of a subset also orders it
        subsets = {
            row: [item for item in items if item in dataset.triplets[row].subset] for row, items in lists.items()
        }
        if any(len(members) < len(dataset.triplets[row].subset) for row, members in subsets.items()):
            subsets = {}
    subset_top = np.full((count, min(map(len, subsets.values()), default=0)), -1, np.int32)
    for row, members in subsets.items():
        subset_top[row] = [positions[item] for item in members[: subset_top.shape[1]]]
    return Rankings(list(positions), top, ranks, used, subset_top, known, dataset.protocol)
