"""Shoes: one file of triplets, which two lists of images divide into train and val."""

from pathlib import Path
from typing import Any

from indexing.tables import read_text
from zoo.datasets.annotations import by_stem, first_existing, no_such_split, read_records, texts
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet

# The reference is kept, as a few triplets name it as their target.
PROTOCOL = Protocol(reference="kept", rmean=("R@1", "R@10", "R@50"))
_LISTS = {"train": "train_im_names.txt", "val": "eval_im_names.txt"}


def read(root: Path, split: str) -> Dataset:
    split = "val" if split in ("eval", "test") else split
    if split not in _LISTS:
        raise no_such_split(root, split, _LISTS, "")
    path = first_existing(root, "relative_captions_shoes.json", "dataset/relative_captions_shoes.json")
    gallery = dict.fromkeys(read_text(path.parent / _LISTS[split]).split())
    triplets = [triplet for triplet in read_records(path, _triplet) if triplet.target in gallery]
    locate = by_stem(root, ".jpg")
    return Dataset("shoes", split, triplets, {ALL: list(gallery)}, lambda item: locate(Path(item).stem), PROTOCOL)


def _triplet(row: int, record: dict[str, Any]) -> Triplet:
    reference, target = str(record["ReferenceImageName"]), str(record["ImageName"])
    return Triplet(str(row), reference, texts(record["RelativeCaption"]), (target,))
