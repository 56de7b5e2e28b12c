"""Scores as a table: a block for each split and protocol, so that different ones never share a column."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexing.cache import atomic_path
from indexing.errors import InputError
from indexing.progress import notice
from zoo.datasets.dataset import Dataset
from zoo.evaluation.metrics import Result
from zoo.registry import records

FORMATS = (".csv", ".tex")


@dataclass(frozen=True)
class Row:
    model: str
    metrics: Mapping[str, float]
    reported: bool = False  # by a paper, not measured here
    note: str = ""


@dataclass(frozen=True)
class Column:
    group: str  # a category, or "" for the overall score
    metric: str

    @property
    def key(self) -> str:
        return f"{self.group} {self.metric}" if self.group else self.metric


@dataclass(frozen=True)
class Block:
    benchmark: str
    protocol: str
    columns: list[Column]
    rows: list[Row]

    def is_best(self, row: Row, column: Column) -> bool:
        """As printed, so that equal-looking scores are both bold. A score with no rival is not."""
        rivals = [round(other.metrics[column.key], 2) for other in self.rows if column.key in other.metrics]
        return len(rivals) > 1 and column.key in row.metrics and round(row.metrics[column.key], 2) == max(rivals)


def score_blocks(
    results: Mapping[str, Result], dataset: Dataset, metrics: Sequence[str] = (), reported: bool = False
) -> list[Block]:
    """By default a paper's metrics: each category's, then their means."""
    groups: dict[tuple[str, str], list[Row]] = {}  # by benchmark and protocol
    for name, result in results.items():
        groups.setdefault((result.benchmark, result.protocol), []).append(Row(name, result.metrics, note=result.note))
    known = list(dict.fromkeys(key for result in results.values() for key in result.metrics))
    if not known:
        raise InputError(f"{dataset} gives these models no scores to put in a table")
    if unknown := [metric for metric in metrics if metric not in known]:
        raise InputError(f"no metric {unknown[0]!r}; there are {', '.join(key for key in known if ' ' not in key)}")
    if reported:
        papers = [(record.name, scores) for record in records().values() for scores in record.reported]
        papers = [(name, scores) for name, scores in papers if scores.benchmark.rpartition(" ")[0] == dataset.name]
        for name, scores in papers:
            groups.setdefault((scores.benchmark, scores.protocol), []).append(Row(name, scores.metrics, reported=True))
        if not papers:
            notice(f"No paper in the zoo reports scores on {dataset.name}.")
    categories = list(dataset.galleries) if len(dataset.galleries) > 1 else []
    blocks = []
    for (benchmark, protocol), rows in groups.items():
        held = {key for row in rows for key in row.metrics}
        chosen = list(metrics) or [metric for metric in dataset.protocol.headline if metric in held]
        chosen = chosen or [key for key in known if " " not in key]
        columns = [Column(group, metric) for group in (*categories, "") for metric in chosen]
        columns += [] if metrics or "Rmean" in chosen else [Column("", "Rmean")]
        if columns := [column for column in columns if column.key in held]:
            blocks.append(Block(benchmark, protocol, columns, rows))
    return blocks


def save_table(
    path: Path, results: Mapping[str, Result], dataset: Dataset, metrics: Sequence[str] = (), reported: bool = False
) -> None:
    from zoo.evaluation.export.latex import as_latex

    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot write {path.name}: a table is {' or '.join(FORMATS)}")
    blocks, spreadsheet = score_blocks(results, dataset, metrics, reported), path.suffix.lower() == ".csv"
    text = as_csv(blocks) if spreadsheet else as_latex(blocks)
    with atomic_path(path) as scratch:
        # Without the byte-order mark, Excel would misread names that are not ASCII.
        scratch.write_text(text, encoding="utf-8-sig" if spreadsheet and not text.isascii() else "utf-8", newline="")


def as_csv(blocks: Sequence[Block]) -> str:
    """One table. Each further protocol has columns of its own, to the right."""
    columns = [(block, column) for block in blocks for column in block.columns]
    titles = [column.key + f" ({block.benchmark}, {block.protocol})" * (len(blocks) > 1) for block, column in columns]
    noted = any(row.note for block in blocks for row in block.rows)
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["model", "source", "benchmark", "protocol", *map(_inert, titles), *["note"] * noted])
    for block in blocks:
        for row in block.rows:
            about = row.model, "reported" if row.reported else "measured", block.benchmark, block.protocol
            scores = (row.metrics.get(column.key) if owner is block else None for owner, column in columns)
            cells = ("" if value is None else f"{value:.2f}" for value in scores)
            writer.writerow([*map(_inert, about), *cells, *[_inert(row.note)] * noted])
    return text.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
