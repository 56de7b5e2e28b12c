"""CIRCO. Queries are the relative captions alone: adding the shared concept is another, easier setting."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from zoo.datasets.annotations import first_existing, no_such_split, read_records, texts
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet

PROTOCOL = Protocol(
    recall_at=(5, 10, 25, 50),
    map_at=(5, 10, 25, 50),
    headline=("mAP@5", "mAP@10", "mAP@25", "mAP@50"),
    files_as_submitted=True,
)


def read(root: Path, split: str) -> Dataset:
    folder, coco = first_existing(root, "annotations"), root / "COCO2017_unlabeled"
    if not (path := folder / f"{split}.json").exists():
        raise no_such_split(root, split, (found.stem for found in folder.glob("*.json")), "annotations/<split>.json")

    def locate(item: str) -> Path:
        return coco / "unlabeled2017" / f"{item:0>12}.jpg"

    dataset = Dataset("circo", split, read_records(path, _triplet), {ALL: []}, locate, PROTOCOL)
    if not (listing := coco / "annotations" / "image_info_unlabeled2017.json").exists():
        return replace(dataset, absent_listing=listing)
    return replace(dataset, galleries={ALL: read_records(listing, lambda _, image: str(image["id"]), "images")})


def _triplet(_: int, record: dict[str, Any]) -> Triplet:
    targets = [record["target_img_id"], *record["gt_img_ids"]] if "gt_img_ids" in record else []
    return Triplet(
        str(record["id"]),
        str(record["reference_img_id"]),
        texts(record["relative_caption"]),
        tuple(dict.fromkeys(map(str, targets))),
        tags=tuple(map(str, record.get("semantic_aspects", ()))),
    )
