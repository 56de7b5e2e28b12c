"""The /compare, /compare_query and /compare_export endpoints, for gradio_client and plain HTTP."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.data_classes import FileData
from pydantic import validate_call

from indexing.errors import InputError
from rzoo.ui.compare_desk import Desk
from rzoo.ui.compare_export import UNPINNED_CASES, exported_files
from rzoo.ui.compare_view import View
from rzoo.ui.errors import shows_errors
from zoo.evaluation.comparison import MAX_MODELS, Comparison
from zoo.evaluation.selection import Selection

MAX_QUERIES = 200


def add_compare_endpoints(desk: Desk) -> None:
    first = next(iter(desk.benchmarks))

    def opened(benchmark: str, models: list[str] | None, rankings: FileData | None) -> Comparison:
        chosen = [*(models or desk.opening_models(benchmark))]
        if rankings:
            room = len(chosen) if models else MAX_MODELS - 1
            chosen[room:] = [desk.add_upload(benchmark, Path(rankings.path))]
        return desk.job(benchmark, chosen).future.result()

    def compare(
        benchmark: str = first,
        models: list[str] | None = None,
        rankings: FileData | None = None,
        outcome: str = "all",
        k: int = 10,
        text: str = "",
        category: str = "",
        baseline_rank: str = "",
        method_rank: str = "",
        start: int = 0,
        limit: int = 10,
    ) -> dict[str, Any]:
        """Score two to four models on a benchmark, and list the queries on which they differ.

        Args:
            benchmark: One that the host offers.
            models: Names from the zoo. The first is the baseline and the last is the method.
            rankings: A file of rankings or features, uploaded with `handle_file(path)`. It becomes the last model.
            outcome: all, fixed, broke, unchanged, both or neither.
            k: A query counts as solved in the top k.
            text: Words that a query's text must hold, or its id.
            category: A category or a tag.
            baseline_rank: A condition on the target's rank, such as >10.
            method_rank: The same for the method, such as 1.
            start: How many of the matching queries to skip.
            limit: How many to list, at most 200.
        Returns:
            `scores`, `intervals`, `counts` of the outcomes, and `queries`.
        """
        if not 0 <= limit <= MAX_QUERIES or start < 0:
            raise InputError(f"limit is 0 to {MAX_QUERIES}, and start is not negative")
        view = View(selection=Selection(outcome, k, text, category, baseline_rank, method_rank))
        return opened(benchmark, models, rankings).as_json(view.selection, limit, start=start)

    def compare_query(
        query: str, benchmark: str = first, models: list[str] | None = None, text: str = "", results: int = 10
    ) -> dict[str, Any]:
        """Each model's results for one of a benchmark's queries, and the target's rank.

        Args:
            query: Its id.
            benchmark: One that the host offers.
            models: Two to four names from the zoo.
            text: Another text to ask with the same reference.
            results: How many a model, at most 100.
        """
        return opened(benchmark, models, None).case(query, results, text or None).as_json()

    def compare_export(
        benchmark: str = first,
        models: list[str] | None = None,
        rankings: FileData | None = None,
        queries: list[str] | None = None,
        results: int = 5,
        reported: bool = False,
    ) -> list[FileData]:
        """The figure (PNG, PDF, SVG), the plot of ranks (PDF) and the table (CSV, LaTeX).

        Args:
            benchmark: One that the host offers.
            models: Names from the zoo.
            rankings: A file of rankings or features. It becomes the last model.
            queries: Up to 12 ids for the figure. The default is the three whose rank changed most.
            results: Results a row, at most 10.
            reported: Whether the table has the papers' rows too.
        """
        comparison = opened(benchmark, models, rankings)
        pins = View(pins=tuple(queries or comparison.find()[:UNPINNED_CASES])).pins
        files = exported_files(comparison, Selection(), pins, results, reported)
        return [FileData(path=str(path), orig_name=name) for name, path in files.items()]

    endpoints: list[Callable[..., Any]] = [compare, compare_query, compare_export]
    for endpoint in endpoints:
        handler = shows_errors(validate_call(endpoint))
        gr.api(handler, api_name=endpoint.__name__, concurrency_id="compare-api", concurrency_limit=2)
