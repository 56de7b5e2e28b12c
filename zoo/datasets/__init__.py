"""Benchmark readers. Each is a module named after its data set, with `read(root, split) -> Dataset`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from indexing.errors import InputError

if TYPE_CHECKING:
    from zoo.datasets.dataset import Dataset

BUILT_IN = "openmoji"  # needs no root
IMAGE_DATASETS = (BUILT_IN, "fashioniq", "cirr", "circo", "shoes", "csv", "imagenet-r", "coco")
ROOM_DATASETS = ("scanrefer", "nr3d", "sr3d", "scenedepict")


def open_dataset(
    name: str,
    root: str | Path | None = None,
    split: str = "val",
    *,
    reference: str | None = None,
    gallery: str | None = None,
    captions: str | None = None,
    images: str | Path | None = None,
) -> "Dataset":
    """A split of an image benchmark, under its usual protocol but for the choices given."""
    name = name.lower().replace("_", "-")
    if name not in IMAGE_DATASETS:
        raise InputError(f"no data set {name!r}; choose from {', '.join(IMAGE_DATASETS + ROOM_DATASETS)}")
    folder = None if name == BUILT_IN and root is None else checked_root(name, root)
    reader = importlib.import_module(f"zoo.datasets.{name.replace('-', '_')}")
    if images and name != "csv":
        raise InputError(f"{name} lists its own gallery; a folder of images goes with csv")
    dataset: Dataset = reader.read(folder, split, *([checked_root(name, images)] if images else []))
    if not dataset.triplets:
        raise InputError(f"{dataset} has no queries")
    return dataset.with_protocol(reference, gallery, captions)


def checked_root(name: str, root: str | Path | None) -> Path:
    if root is None:
        raise InputError(f"{name} needs ROOT, the path of its files")
    if not (path := Path(root).expanduser()).exists():
        raise InputError(f"no file or folder {root}")
    return path.resolve()
