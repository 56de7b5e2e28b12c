"""CIRR, in the official arrangement, SPN's and CLIP4Cir's, or Pic2Word's."""

from pathlib import Path
from typing import Any

from indexing.errors import InputError
from indexing.tables import read_json, relative_path
from zoo.datasets.annotations import first_existing, no_such_split, read_records, texts
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet

PROTOCOL = Protocol(
    subset_at=(1, 2, 3),
    rmean=("R@5", "R_subset@1"),
    headline=("R@1", "R@5", "R@10", "R@50", "R_subset@1", "R_subset@2", "R_subset@3"),
)


def read(root: Path, split: str) -> Dataset:
    split = "test1" if split == "test" else split
    captions = first_existing(root, "captions", "cirr/captions")
    if not (path := captions / f"cap.rc2.{split}.json").exists():
        splits = (found.stem.removeprefix("cap.rc2.") for found in captions.glob("cap.rc2.*.json"))
        raise no_such_split(root, split, splits, "captions/cap.rc2.<split>.json")
    listing = captions.parent / "image_splits" / f"split.rc2.{split}.json"
    files = read_json(listing)
    if not isinstance(files, dict) or not all(isinstance(file, str) for file in files.values()):
        raise InputError(f"{listing}: expected a JSON object of names and relative paths")
    images = root / "img_raw" if (root / "img_raw").is_dir() else root

    def locate(item: str) -> Path:
        return images / relative_path(files.get(item, item))

    return Dataset("cirr", split, read_records(path, _triplet), {ALL: list(files)}, locate, PROTOCOL)


def _triplet(_: int, record: dict[str, Any]) -> Triplet:
    reference = str(record["reference"])
    return Triplet(
        str(record["pairid"]),
        reference,
        texts(record["caption"]),
        (str(record["target_hard"]),) if "target_hard" in record else (),
        subset=tuple(member for member in map(str, record["img_set"]["members"]) if member != reference),
    )
