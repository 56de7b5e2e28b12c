"""rzoo index"""

from typing import Annotated

import typer

from rzoo.cli.options import SOURCE_HELP, DeviceOption, ModelsOption


def command(
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)], model: ModelsOption = None, device: DeviceOption = None
) -> None:
    """Encode what is new in a gallery. Searching does so too, on first use."""
    from indexing.index import build_index
    from indexing.sources import open_gallery
    from zoo.model import load_model
    from zoo.registry import DEFAULT_IMAGE_MODEL

    gallery = open_gallery(source)
    for name in model or [DEFAULT_IMAGE_MODEL]:
        indexed = build_index(gallery, load_model(name, device).gallery_encoder)
        print(f"{len(indexed.gallery)} images indexed for {name}")
