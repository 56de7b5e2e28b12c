"""rzoo knowledge"""

from pathlib import Path
from typing import Annotated

import typer

from indexing.errors import InputError
from rzoo.cli.options import DeviceOption
from zoo.records import DEFAULT_BACKBONE

PAIRS_HELP = "A folder with NAME.txt beside each image, a table of image and caption, WebDataset shards, or openmoji."


def command(
    sources: Annotated[list[str], typer.Argument(metavar="PAIRS...", help=PAIRS_HELP)],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder for it.")],
    backbone: Annotated[str, typer.Option(help="That of the model which will use it.")] = DEFAULT_BACKBONE,
    encoder: Annotated[str | None, typer.Option(help="Another image encoder, such as facebook/dinov2-small.")] = None,
    rows: Annotated[int, typer.Option(min=1, help="At most this many pairs, drawn at random.")] = 500_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceOption = None,
) -> None:
    """Build a knowledge base for KEDs from images and their captions."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists: choose another --out")
    from zoo.compute import Compute
    from zoo.methods.keds.building import build_knowledge

    base = build_knowledge(sources, backbone, Compute.choose(device), rows, encoder, seed)
    base.save(out.resolve())
    print(f"{len(base):,} pairs in {out}")
