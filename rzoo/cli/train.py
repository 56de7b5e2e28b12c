"""rzoo train"""

import json
from typing import Annotated

import typer

from indexing.errors import InputError
from rzoo.cli.output import print_table

CONTEXT = {"allow_extra_args": True, "ignore_unknown_options": True}


def command(
    context: typer.Context,
    recipe: Annotated[str | None, typer.Argument(help="Leave it out to list the recipes.")] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the settings and stop.")] = False,
) -> None:
    """Train with a recipe. Any of its settings is an option: --data ROOT --out FOLDER --lr 1e-4.

    Run the same command again to resume. For several GPUs or machines: accelerate launch -m rzoo.cli train ...
    """
    from training.recipe import configure, recipes

    if recipe is None:
        print_table(["recipe", "what it trains"], ([name, known.summary] for name, known in recipes().items()))
        return
    chosen, settings = configure(recipe, parse_settings(context.args))
    if show:
        print(json.dumps(settings.as_json(), indent=2))
        return
    chosen.run(settings)
    print(settings.out)


def parse_settings(arguments: list[str]) -> dict[str, str]:
    """`--batch-size 8`, `--batch-size=8`, and `--half` alone for true."""
    settings, remaining = {}, list(arguments)
    while remaining:
        key, equals, value = remaining.pop(0).partition("=")
        if not key.startswith("--"):
            raise InputError(f"unexpected argument {key!r}: settings are written --name value")
        if not equals:
            value = remaining.pop(0) if remaining and not remaining[0].startswith("--") else "true"
        settings[key[2:].replace("-", "_")] = value
    return settings
