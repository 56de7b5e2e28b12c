"""Scores on standard output, and the options that save them as a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from indexing.errors import InputError
from rzoo.cli.output import print_table

if TYPE_CHECKING:
    from zoo.evaluation.metrics import Result

TableOption = Annotated[list[Path] | None, typer.Option("--table", metavar="FILE", help="Save .csv or .tex. Repeats.")]
MetricOption = Annotated[list[str] | None, typer.Option("--metric", metavar="NAME", help="The table's. Repeats.")]
ReportedOption = Annotated[bool, typer.Option("--reported", help="Add the papers' rows to the table.")]


def check_suffixes(paths: Sequence[Path] | None, *suffixes: str) -> None:
    """Before the minutes that ranking can take."""
    for path in paths or ():
        if path.suffix.lower() not in suffixes:
            raise InputError(f"cannot write {path.name}: its name must end in {' or '.join(suffixes)}")


def print_scores(results: Mapping[str, "Result"], parts: bool = True) -> None:
    """A table for each protocol. With `parts`, categories, tags and rounds are indented rows under their model."""
    for number, protocol in enumerate(dict.fromkeys(result.protocol for result in results.values())):
        group = {name: result for name, result in results.items() if result.protocol == protocol}
        first = next(iter(group.values()))
        about = f"{first.queries:,} queries, {first.missing_images:,} images missing"
        print("\n" * bool(number) + f"{first.benchmark}: {about}\nProtocol: {protocol}")
        metrics = list(dict.fromkeys(key.rpartition(" ")[2] for result in group.values() for key in result.metrics))
        rows = []
        for name, result in group.items():
            for part in dict.fromkeys(key.rpartition(" ")[0] for key in result.metrics if parts or " " not in key):
                values = (result.metrics.get(f"{part} {metric}".strip()) for metric in metrics)
                rows.append([f"  {part}" if part else name, *("" if v is None else f"{v:6.2f}" for v in values)])
        if rows:
            print_table(["", *(f"{metric:>6}" for metric in metrics)], rows)
        for note in dict.fromkeys(result.note for result in group.values() if result.note):
            print(f"{', '.join(name for name, result in group.items() if result.note == note)}: {note}")
