"""The `rzoo` command: its subcommands, and errors as one line."""

import importlib
import os
import sys
from collections.abc import Sequence

import typer

from indexing.errors import InputError, first_line

# Each is a module of this package with a function `command`.
COMMANDS = (
    "demo",
    "models",
    "index",
    "search",
    "rooms",
    "eval",
    "compare",
    "train",
    "triplets",
    "adapt",
    "knowledge",
    "coco",
    "push",
)

app = typer.Typer(
    help="See, compare and train retrieval models.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS:
    _module = importlib.import_module(f"rzoo.cli.{_name}")
    app.command(_name, context_settings=getattr(_module, "CONTEXT", None))(_module.command)


def run(arguments: Sequence[str]) -> int:
    """Run a command line and give its exit status."""
    try:
        return app(list(arguments) or ["--help"], prog_name="rzoo", standalone_mode=False) or 0
    except (InputError, OSError) as error:
        message, status = first_line(error), 1
    except typer.TyperException as error:
        message, status = " ".join(error.format_message().split()), error.exit_code
    except typer.Abort:
        message, status = "interrupted", 130
    print(f"rzoo: {message}", file=sys.stderr)
    return status


def main() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    sys.exit(run(sys.argv[1:]))
