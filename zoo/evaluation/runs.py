"""Ranked lists as other tools write them: JSON like a CIRR or CIRCO submission, or a TREC run."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.tables import read_text


@dataclass(frozen=True)
class Run:
    """A file's lists end to end, each best first. Ids are as the file spells them."""

    file: str
    queries: list[str]
    sizes: np.ndarray  # of each query's list
    names: list[str]  # each image once
    entries: np.ndarray  # positions in `names`
    lines: np.ndarray | None = None  # each entry's, in a TREC run
    of_subsets: bool = False

    def place_of_entry(self, entry: int) -> str:
        if self.lines is not None:
            return f"{self.file}, line {self.lines[entry]}"
        query = int(self.sizes.cumsum().searchsorted(entry, "right"))
        return f"{self.file}, query {self.queries[query][:80]}, rank {entry - self.sizes[:query].sum() + 1}"

    def places_of_queries(self) -> list[str]:
        if self.lines is None:
            return [self.file] * len(self.queries)
        return [f"{self.file}, line {line}" for line in self.lines[self.sizes.cumsum() - self.sizes].tolist()]


def read_run(path: Path, categories: Collection[str]) -> Run:
    text = read_text(path)
    return _json_run(path, text, categories) if text.lstrip().startswith(("{", "[")) else _trec_run(path.name, text)


def _json_run(path: Path, text: str, categories: Collection[str]) -> Run:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{path.name}: the query {key[:80]!r} is given twice")
        return found

    try:
        stored = json.loads(text, object_pairs_hook=without_repeats, parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {error.lineno}: not valid JSON ({error.msg})") from error
    except RecursionError:
        stored = None
    if not isinstance(stored, dict):
        raise InputError(f"{path.name}: expected one JSON object that maps each query's id to a list of images")
    metric, version = stored.pop("metric", "recall"), stored.pop("version", "rc2")
    if metric not in ("recall", "recall_subset") or version != "rc2":
        raise InputError(f'{path.name}: expected "version": "rc2" and "metric": "recall" or "recall_subset"')
    queries, sizes, entries, names = [], [], [], dict[str, int]()
    for query, items in _json_lists(stored, categories):
        if not isinstance(items, list) or not {str}.issuperset(map(type, items)):
            raise InputError(f"{path.name}, query {query[:80]}: expected a list of image ids, best first")
        queries.append(query)
        sizes.append(len(items))
        entries += [names.setdefault(item, len(names)) for item in items]
    listed = np.array(sizes, np.intp), list(names), np.array(entries, np.intp)
    return Run(path.name, queries, *listed, of_subsets=metric == "recall_subset")


def _json_lists(stored: dict[str, Any], categories: Collection[str]) -> Iterator[tuple[str, Any]]:
    for key, value in stored.items():
        if key in categories and isinstance(value, list | dict):  # a category's rows
            rows = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{key}-{row}", items) for row, items in rows)
        else:
            yield key, value


def _trec_run(file: str, text: str) -> Run:
    """As in trec_eval, the score orders a list. The rank column breaks ties."""
    import pyarrow as pa
    import pyarrow.compute as pc

    lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text], pa.large_string()), "\n").values)
    filled = pc.and_not(pc.not_equal(lines, ""), pc.starts_with(lines, "#"))
    numbers, lines = pc.indices_nonzero(filled).to_numpy() + 1, lines.filter(filled)
    if (columns := _trec_columns(lines)) is None:
        bad = bisect_left(range(len(lines)), True, key=lambda last: _trec_columns(lines[: last + 1]) is None)
        expected = "expected a TREC run's `query Q0 image rank score tag`"
        raise InputError(f"{file}, line {numbers[bad]}: {expected}, found {lines[bad].as_py()[:80]!r}")
    queries, images, ranks, scores = columns
    owners = queries.indices.to_numpy()
    order = np.lexsort((ranks, -scores, owners))
    names, entries = images.dictionary.to_pylist(), images.indices.to_numpy()[order]
    run = Run(file, queries.dictionary.to_pylist(), np.bincount(owners), names, entries, numbers[order])
    if (backward := _backward(owners[order], ranks[order], scores[order])).size:
        place, query = run.places_of_queries()[backward[0]], run.queries[backward[0]][:80]
        raise InputError(f"{place}: query {query} has scores that rise with the rank; negate distances")
    return run


def _trec_columns(lines: Any) -> tuple[Any, Any, np.ndarray, np.ndarray] | None:
    """Queries, images, ranks and scores; None if any line is malformed."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pc.ascii_split_whitespace(lines)
    starts = cells.offsets.to_numpy()
    if not np.isin(np.diff(starts), (6, 7)).all():
        return None
    queries, images, ranks, scores = (cells.values.take(starts[:-1] + column) for column in (0, 2, 3, 4))
    try:
        ranks, scores = (column.cast(pa.float64()).to_numpy() for column in (ranks, scores))
    except pa.ArrowInvalid:
        return None
    if np.isnan(ranks).any() or np.isnan(scores).any():
        return None
    return queries.dictionary_encode(), images.dictionary_encode(), ranks, scores


def _backward(owners: np.ndarray, ranks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The queries whose rank falls wherever the score does: their scores are distances."""
    drops = (owners[1:] == owners[:-1]) & (scores[1:] < scores[:-1])
    falls = ranks[1:] < ranks[:-1]
    suspects = np.unique(owners[1:][drops & falls])
    return np.setdiff1d(suspects, owners[1:][drops & ~falls]) if suspects.size else suspects
