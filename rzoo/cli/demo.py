"""rzoo demo"""

from typing import Annotated

import typer

from rzoo.cli.options import SOURCE_HELP, DeviceOption, ModelsOption


def command(
    gallery: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help=f"{SOURCE_HELP} Repeats.")] = None,
    rooms: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help="A gallery of rooms. Repeats.")] = None,
    model: ModelsOption = None,
    benchmark: Annotated[
        list[str] | None,
        typer.Option(help="A benchmark for the Compare tab, such as 'fashioniq data/fiq split=val'. Repeats."),
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="[default: 7860, or the next free one]")] = None,
    single_column: Annotated[bool, typer.Option("--single-column", help="Show one model's results.")] = False,
    allow_checkpoints: Annotated[
        bool,
        typer.Option("--allow-checkpoints", help="Let the Zoo tab load any path or Hub name. Not for a public page."),
    ] = False,
    browser: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    device: DeviceOption = None,
) -> None:
    """Serve the demo. --model adds checkpoints to the pickers."""
    from rzoo.ui.app import launch
    from rzoo.ui.settings import DemoSettings

    settings = DemoSettings.from_environment(
        galleries=gallery,
        rooms=rooms,
        models=model,
        benchmarks=benchmark,
        device=device,
        single_column=single_column,
        allow_checkpoints=allow_checkpoints,
    )
    launch(settings, host, port, browser)
