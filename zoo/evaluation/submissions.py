"""Rankings as files for others: the CIRR and CIRCO test servers' JSON, and TREC runs."""

import json
from pathlib import Path
from urllib.parse import quote

from indexing.cache import atomic_path
from indexing.errors import InputError
from indexing.progress import notice
from zoo.datasets.dataset import Dataset
from zoo.evaluation.rankings import Rankings

SERVERS = ("cirr", "circo")
_DEPTH, _SUBSET_DEPTH = 50, 3


def write_submission(dataset: Dataset, rankings: Rankings, stem: Path) -> list[Path]:
    """Write the server's files for CIRR and CIRCO, and a TREC run for any other data set."""
    if dataset.name not in SERVERS:
        return [_write(stem, ".trec", _trec(dataset, rankings, stem.name))]
    if not rankings.used.all() or rankings.missing_images:
        lacking = f"{(~rankings.used).sum():,} queries and {rankings.missing_images:,} images are missing"
        raise InputError(f"a submission needs all of {dataset}, and {lacking}")
    if rankings.known.any() and rankings.known.min() < _DEPTH:
        raise InputError(f"a submission needs {_DEPTH} results a query, and one list has {rankings.known.min()}")
    lists = {triplet.id: rankings.listed(row, _DEPTH) for row, triplet in enumerate(dataset.triplets)}
    if dataset.name == "circo":
        return [_write(stem, ".json", _compact({key: list(map(int, items)) for key, items in lists.items()}))]
    if rankings.protocol.reference != "removed":
        raise InputError("CIRR's server takes no list with the reference in it: leave out --reference kept")
    subsets = {
        triplet.id: [rankings.ids[at] for at in members[:_SUBSET_DEPTH]]
        for triplet, members in zip(dataset.triplets, rankings.subset_top.tolist(), strict=True)
    }
    written = []
    for metric, found in (("recall", lists), ("recall_subset", subsets)):
        if all(found.values()):
            written.append(_write(stem, f".{metric}.json", _compact({"version": "rc2", "metric": metric, **found})))
        else:
            notice(f"These rankings do not give the server's {metric} file.")
    return written


def _compact(value: object) -> str:
    """CIRR's server takes at most 5 MB, which indenting would exceed."""
    return json.dumps(value, separators=(",", ":"))


def _trec(dataset: Dataset, rankings: Rankings, tag: str) -> str:
    """Scores fall by one a place, since tools order a run by them."""
    ids, tag = [quote(item) for item in rankings.ids], quote(tag)
    lines = []
    for triplet, row in zip(dataset.triplets, rankings.top.tolist(), strict=True):
        key = quote(triplet.id)
        lines += [
            f"{key} Q0 {ids[at]} {rank} {len(row) + 1 - rank} {tag}\n" for rank, at in enumerate(row, 1) if at >= 0
        ]
    return "".join(lines)


def _write(stem: Path, suffix: str, text: str) -> Path:
    path = stem.with_name(stem.name + suffix)
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return path
