"""FashionIQ, and any data in its layout: the categories are those that the files name."""

from functools import partial
from pathlib import Path
from typing import Any

from zoo.datasets.annotations import by_stem, first_existing, no_such_split, read_records, texts
from zoo.datasets.dataset import Dataset, Protocol, Triplet

CATEGORIES = ("dress", "shirt", "toptee")
_NO_CATEGORIES = ("cap.extend_", "cap.rc2.")  # SPN's generated triplets, and CIRR's files


def read(root: Path, split: str) -> Dataset:
    folder = first_existing(root, "captions", "json")
    paths = [path for path in folder.glob("cap.*.*.json") if not path.name.startswith(_NO_CATEGORIES)]
    files = {tuple(path.stem.removeprefix("cap.").rsplit(".", 1)): path for path in paths}
    chosen = {category: path for (category, found), path in sorted(files.items()) if found == split}
    if not chosen:
        raise no_such_split(root, split, (found for _, found in files), "captions/cap.<category>.<split>.json")
    triplets, galleries = [], {}
    for category, path in chosen.items():
        triplets += read_records(path, partial(_triplet, category))
        listed = read_records(root / "image_splits" / f"split.{category}.{split}.json", lambda _, item: str(item))
        galleries[category] = list(dict.fromkeys(listed))
    official = chosen.keys() <= set(CATEGORIES)
    protocol = Protocol(
        # Most published FashionIQ rows keep the reference. Other data is ranked as a search ranks it.
        reference="kept" if official else "removed",
        captions="joined",
        map_at=(5, 10) if any(len(triplet.targets) > 1 for triplet in triplets) else (),
        rmean=("R@10", "R@50"),
        headline=("R@10", "R@50"),
        note=f"{' and '.join(chosen)} only" if official and len(chosen) < len(CATEGORIES) else "",
    )
    name = "fashioniq" if official else root.name
    return Dataset(name, split, triplets, galleries, by_stem(root / "images", ".png"), protocol)


def _triplet(category: str, row: int, record: dict[str, Any]) -> Triplet:
    """Records have no id and share references, so a query is known by its category and row."""
    targets = [record["target"], *record.get("all_targets", ())] if "target" in record else []
    return Triplet(
        f"{category}-{row}",
        str(record["candidate"]),
        texts(record["captions"]),
        tuple(dict.fromkeys(map(str, targets))),
        category,
        tags=texts(record["change"]) if "change" in record else (),
    )
