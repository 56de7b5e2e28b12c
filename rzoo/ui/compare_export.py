"""The files that the Compare tab and its endpoint hand out."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from indexing.errors import InputError
from rzoo.ui.uploads import upload_folder
from zoo.evaluation.comparison import Comparison
from zoo.evaluation.selection import Selection

UNPINNED_CASES, MAX_RESULTS = 3, 10


def exported_files(
    comparison: Comparison, selection: Selection, queries: Sequence[str], results: int, reported: bool
) -> dict[str, Path]:
    """By name. They may show a visitor's own rankings, so they lie among the uploads and are deleted with them."""
    if not 0 < results <= MAX_RESULTS:
        raise InputError(f"A figure has 1 to {MAX_RESULTS} results a row.")
    folder = upload_folder() / secrets.token_hex(16)
    for suffix in ("png", "pdf", "svg") if queries else ():
        comparison.save_figure(folder / f"figure.{suffix}", queries, results)
    if any(result.metrics for result in comparison.results.values()):
        comparison.save_plot(folder / "ranks.pdf", **asdict(selection))
        for suffix in ("tex", "csv"):
            comparison.save_table(folder / f"table.{suffix}", reported=reported)
    return {path.name: path for path in sorted(folder.glob("*"))}
