"""rzoo compare"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from indexing.errors import InputError
from rzoo.cli.benchmark_options import BenchmarkArguments, takes_benchmark_arguments
from rzoo.cli.options import JsonOption
from rzoo.cli.output import print_table
from rzoo.cli.scores import MetricOption, ReportedOption, TableOption, check_suffixes, print_scores

if TYPE_CHECKING:
    from zoo.evaluation.comparison import Comparison
    from zoo.evaluation.selection import Selection

_FIGURE_CASES = 3
_RANK_HELP = "such as 1, '>10' or 2-5."
_PictureOption = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Save .png, .pdf or .svg. Repeats.")]


@takes_benchmark_arguments
def command(
    arguments: BenchmarkArguments,
    show: Annotated[str, typer.Option(metavar="OUTCOME", help="all, fixed, broke, unchanged, both, neither.")] = "all",
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="A query is solved in the top N.")] = 10,
    text: Annotated[str, typer.Option(help="Keep the queries with these words.")] = "",
    category: Annotated[str, typer.Option(metavar="NAME", help="Keep a category or a tag.")] = "",
    baseline_rank: Annotated[str, typer.Option(metavar="RANK", help=f"Under the first model, {_RANK_HELP}")] = "",
    method_rank: Annotated[str, typer.Option(metavar="RANK", help=f"Under the last model, {_RANK_HELP}")] = "",
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many queries to list.")] = 10,
    pin: Annotated[list[str] | None, typer.Option(metavar="ID", help="A query for the figure. Repeats.")] = None,
    results: Annotated[int, typer.Option(min=1, max=20, metavar="N", help="Results a row.")] = 5,
    figure: _PictureOption = None,
    plot: _PictureOption = None,
    table: TableOption = None,
    metric: MetricOption = None,
    reported: ReportedOption = False,
    as_json: JsonOption = False,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve this view in the Compare tab.")] = False,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="For --serve.")] = None,
) -> None:
    """Compare two to four models query by query; the first is the baseline.

    --figure draws the pinned queries, or else the first three that are listed. --plot draws rank against rank.
    """
    from indexing.progress import notice
    from zoo.evaluation.comparison import Comparison
    from zoo.evaluation.selection import Selection

    check_suffixes([*(figure or ()), *(plot or ())], ".png", ".pdf", ".svg")
    check_suffixes(table, ".csv", ".tex")
    selection = Selection(show, k, text, category, baseline_rank, method_rank)
    benchmark, entrants = arguments.open(lambda benchmark: benchmark.default_models)
    for query in pin or ():
        benchmark.row(query)
    comparison = Comparison(benchmark, list(entrants.values()))
    found = comparison.find(**asdict(selection))
    if as_json:
        print(json.dumps(comparison.as_json(selection, limit, results)))
    else:
        _print_summary(comparison, selection)
        _print_queries(comparison, found, limit)
    for path in table or ():
        comparison.save_table(path, metric or (), reported)
    for path in plot or ():
        comparison.save_plot(path, **asdict(selection))
    if figure and not (pin or found):
        raise InputError("no query matches, so there is none for the figure")
    for path in figure or ():
        comparison.save_figure(path, pin or found[:_FIGURE_CASES], results)
    if written := [*(table or ()), *(plot or ()), *(figure or ())]:
        notice(f"Wrote {', '.join(map(str, written))}")
    if serve:
        _serve(arguments, comparison, selection, pin or [], port)


def _serve(
    arguments: BenchmarkArguments, comparison: "Comparison", selection: "Selection", pins: list[str], port: int | None
) -> None:
    from rzoo.ui.app import launch
    from rzoo.ui.compare_view import View
    from rzoo.ui.settings import DemoSettings

    view = View(models=tuple(comparison.names), selection=selection, pins=tuple(pins))
    offered = [arguments.as_description()]
    settings = DemoSettings.from_environment(benchmarks=offered, tabs=("compare", "zoo"), device=arguments.device)
    demo = launch(settings, port=port, block=False)
    print(f"This view: {demo.local_url}{view.link}", flush=True)
    demo.block_thread()


def _print_summary(comparison: "Comparison", selection: "Selection") -> None:
    print_scores(comparison.results, parts=False)
    baseline, method = comparison.pair(selection)
    gains = {
        name: {metric: gain for metric, interval in found.items() if (gain := interval.gain)}
        for name, found in comparison.intervals().items()
    }
    wanted = (*comparison.dataset.protocol.headline, "Rmean")
    shared = list(dict.fromkeys(metric for found in gains.values() for metric in found))
    if metrics := [metric for metric in shared if metric in wanted] or shared:
        rows = [
            [name, *(f"{g.value:+.2f} [{g.low:+.2f}, {g.high:+.2f}]" if (g := found.get(m)) else "" for m in metrics)]
            for name, found in gains.items()
            if found
        ]
        print("\nGain over the baseline, with 95% paired bootstrap intervals")
        print_table(["", *metrics], rows)
    if comparison.dataset.labelled:
        counts = comparison.counts(selection)
        print(
            f"\nIn the top {selection.k}, {method} against {baseline}: fixed {counts['fixed']:,}, "
            f"broke {counts['broke']:,}, both find {counts['both']:,}, neither finds {counts['neither']:,}"
        )


def _print_queries(comparison: "Comparison", found: list[str], limit: int) -> None:
    print(f"\nQueries that match: {len(found):,}. The target's rank, largest changes first:")
    cases = [comparison.case(query) for query in found[:limit]]
    rows = ([case.query.id, *(answer.rank for answer in case.answers), case.text] for case in cases)
    print_table(["query", *comparison.names, "text"], rows)
