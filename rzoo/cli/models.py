"""rzoo models"""

import json
from dataclasses import asdict

from rzoo.cli.options import JsonOption
from rzoo.cli.output import print_table


def command(as_json: JsonOption = False) -> None:
    """List the zoo."""
    from zoo.registry import kind_of, records

    listed = records().values()
    if as_json:
        print(json.dumps([asdict(record) | {"ranks": kind_of(record)} for record in listed]))
    else:
        rows = ([record.name, kind_of(record), record.shelf, record.summary] for record in listed)
        print_table(["name", "ranks", "shelf", "what it is"], rows)
