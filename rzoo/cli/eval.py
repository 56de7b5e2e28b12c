"""rzoo eval"""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from indexing.errors import InputError
from rzoo.cli.benchmark_options import BenchmarkArguments, takes_benchmark_arguments
from rzoo.cli.options import JsonOption
from rzoo.cli.scores import MetricOption, ReportedOption, TableOption, check_suffixes, print_scores

_SUBMISSION_HELP = "Write the CIRR or CIRCO server's files here; for other data sets, TREC runs."


@takes_benchmark_arguments
def command(
    arguments: BenchmarkArguments,
    submission: Annotated[Path | None, typer.Option(metavar="FOLDER", help=_SUBMISSION_HELP)] = None,
    table: TableOption = None,
    metric: MetricOption = None,
    reported: ReportedOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score models or ranking files on a benchmark."""
    from indexing.progress import notice
    from zoo.evaluation.export.table import FORMATS, save_table
    from zoo.evaluation.metrics import score
    from zoo.evaluation.submissions import write_submission

    check_suffixes(table, *FORMATS)
    benchmark, entrants = arguments.open(lambda benchmark: benchmark.default_models[-1:])
    dataset, results, stems = benchmark.dataset, {}, set[str]()
    if not dataset.labelled and not submission:
        if any(entrant.record for entrant in entrants.values()):
            raise InputError(f"{dataset} has no public targets: write its server's files with --submission FOLDER")
        notice(f"{dataset} has no public targets, so files are checked but not scored.")
    for key in list(entrants):
        entrant = entrants.pop(key)  # so that one model at a time is in memory
        rankings = benchmark.rankings(entrant)
        results[key, entrant.name] = score(dataset, rankings)
        if submission:
            stem = re.sub(r"[^\w.-]+", "_", f"{entrant.name}.{dataset}").lstrip(".")
            stems.add(stem := stem if stem not in stems else f"{stem}-{len(stems)}")
            for path in write_submission(dataset, rankings, submission / stem):
                notice(f"Wrote {path}")
    named = {name: result for (_, name), result in results.items()}
    if as_json:
        print(json.dumps({key: result.as_json() for (key, _), result in results.items()}))
        for line in dict.fromkeys(f"Protocol: {result.protocol}. {result.note}".strip() for result in named.values()):
            notice(line)
    else:
        print_scores(named)
    for path in table or ():
        save_table(path, named, dataset, metric or (), reported)
