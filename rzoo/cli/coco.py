"""rzoo coco"""

from pathlib import Path
from typing import Annotated

import typer

from zoo.datasets import checked_root


def command(
    root: Annotated[Path, typer.Argument(help="The folder with val2017 and annotations/instances_val2017.json.")],
    seed: Annotated[int, typer.Option(min=0, help="Decides which object of each photo is asked with.")] = 0,
) -> None:
    """Build COCO's object-composition queries in ROOT: coco_eval.csv and val2017_masked."""
    from zoo.datasets.coco_queries import TABLE, build_queries, coco_folder

    folder = coco_folder(checked_root("coco", root))
    print(f"{build_queries(folder, folder, seed):,} queries in {folder / TABLE}")
