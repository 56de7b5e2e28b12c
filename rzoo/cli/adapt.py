"""rzoo adapt"""

from pathlib import Path
from typing import Annotated

import typer

from rzoo.cli.options import SOURCE_HELP
from rzoo.cli.train import CONTEXT as CONTEXT
from rzoo.cli.train import parse_settings
from rzoo.cli.triplets import CAPTIONER_HELP, CaptionsOption, ColumnsOption


def command(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="[default: runs/adapted-NAME]")] = None,
    model: Annotated[str, typer.Option(metavar="M", help="The model to start from.")] = "sum.siglip2",
    captioner: Annotated[str | None, typer.Option(help=f"{CAPTIONER_HELP} [default: vocabulary]")] = None,
    captions: CaptionsOption = None,
    columns: ColumnsOption = None,
) -> None:
    """Adapt a model to unlabelled pictures, and print the folder to pass as --model.

    Any setting that `rzoo train adapt --show` lists is an option. Run the same command again to resume.
    """
    from indexing.sources import gallery_name
    from training.recipe import configure

    out = out or Path("runs", f"adapted-{Path(gallery_name(source)).name}")
    given = {"gallery": source, "out": out, "model": model, "captioner": captioner, "captions": captions}
    recipe, settings = configure("adapt", given | {"columns": tuple(columns or ())} | parse_settings(context.args))
    recipe.run(settings)
    print(settings.out)
