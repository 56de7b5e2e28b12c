"""Tables and rankings on standard output."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for row in rows:
        table.add_row(*(Text("".join(c if c.isprintable() else "?" for c in str(cell))) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=10_000)).print(table)


def print_rankings(rankings: Mapping[str, Sequence[Mapping[str, Any]]], as_json: bool) -> None:
    """One query's results, a column a model. Each result has `id` and `score`."""
    if as_json:
        print(json.dumps(rankings), flush=True)
        return
    columns = [
        [f"{hit['score']:.3f}  {hit['id']}  {hit.get('title', '')}".strip() for hit in hits]
        for hits in rankings.values()
    ]
    print_table(["", *rankings], ([rank, *row] for rank, row in enumerate(zip_longest(*columns, fillvalue=""), 1)))
