"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SOURCE_HELP = "A built-in gallery's name, a folder, a catalogue table or hf://datasets/OWNER/NAME."

GalleryOption = Annotated[str, typer.Option("--gallery", metavar="SOURCE", help=SOURCE_HELP)]
ModelsOption = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="M", help="A zoo name, a checkpoint's path or hf://OWNER/NAME. Repeat to compare."),
]
DeviceOption = Annotated[str | None, typer.Option("--device", help="cpu, cuda, cuda:1... [default: CUDA if present]")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CountOption = Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many results.")]
QueriesOption = Annotated[Path | None, typer.Option("--queries", metavar="FILE", help="Many queries, as JSON Lines.")]
