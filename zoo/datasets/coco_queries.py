"""Builds COCO's object-composition queries in the files of Pic2Word's authors, but from a seed."""

import csv
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from indexing.cache import atomic_path
from indexing.errors import InputError, first_line
from indexing.images import load_image
from indexing.progress import notice, progress
from indexing.tables import read_json
from zoo.datasets.annotations import first_existing

ANNOTATIONS, PHOTOS, MASKED, TABLE = "annotations/instances_val2017.json", "val2017", "val2017_masked", "coco_eval.csv"
COLUMNS = ("id", "query_regions", "query_class", "classes")


def coco_folder(root: Path) -> Path:
    return root / "coco" if (root / "coco").is_dir() and not (root / PHOTOS).exists() else root


def build_queries(folder: Path, out: Path, seed: int) -> int:
    """Writes the masked photos, then the table, and gives the number of queries."""
    if (out / TABLE).exists():
        raise InputError(f"{out / TABLE} exists, and scores made with it need it: move it away to draw new queries")
    path, photos, decode = first_existing(folder, ANNOTATIONS), first_existing(folder, PHOTOS), _mask_decoder()
    instances, rows = read_json(path), []
    try:
        chosen = _choose(instances, seed)
        with progress("Cutting out objects", len(chosen)) as advance:
            for name, instance, classes in chosen:
                if (photos / name).is_file():  # the reader reports those that are not
                    photo = np.array(load_image(photos / name))
                    photo[decode(instance["segmentation"], *photo.shape[:2]) == 0] = 255
                    with atomic_path(out / MASKED / name) as scratch:
                        Image.fromarray(photo).save(scratch)
                left, top, width, height = instance["bbox"]
                rows.append((name, f"{left};{top};{left + width};{top + height} ", classes[0], ";".join(classes[1:])))
                advance(1)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is not in COCO's format for instances ({first_line(error)})") from error
    if not (out / MASKED).is_dir():
        raise InputError(f"{photos} has none of the photos that {path.name} gives an object for")
    notice(f"{len(rows):,} of {len(instances['images']):,} photos have an object under half their area to ask with")
    with atomic_path(out / TABLE) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *rows])
    return len(rows)


def _choose(instances: dict[str, Any], seed: int) -> list[tuple[str, dict[str, Any], list[str]]]:
    """Each photo's file name, its drawn instance, and its distinct classes, starting with that instance's."""
    names = {category["id"]: category["name"] for category in instances["categories"]}
    by_photo: dict[int, list[dict[str, Any]]] = {}
    for instance in instances["annotations"]:
        by_photo.setdefault(instance["image_id"], []).append(instance)
    chosen = []
    for photo in sorted(instances["images"], key=lambda photo: photo["file_name"]):
        present, half = by_photo.get(photo["id"], []), photo["width"] * photo["height"] / 2
        if small := [instance for instance in present if 0.05 < instance["bbox"][2] * instance["bbox"][3] < half]:
            # Of Python's generator, only random() is promised to stay the same between versions.
            drawn = small[int(random.Random(f"{seed} {photo['id']}").random() * len(small))]
            classes = dict.fromkeys(names[instance["category_id"]] for instance in [drawn, *present])
            chosen.append((Path(photo["file_name"]).name, drawn, list(classes)))
    return chosen


def _mask_decoder() -> Callable[[Any, int, int], np.ndarray]:
    try:
        from pycocotools import mask
    except ImportError as error:
        raise InputError("building COCO's queries needs pycocotools: pip install pycocotools") from error

    def decode(outline: Any, height: int, width: int) -> np.ndarray:
        if isinstance(outline, list):  # polygons; a crowd has run lengths instead
            return mask.decode(mask.merge(mask.frPyObjects(outline, height, width)))
        return mask.decode(mask.frPyObjects(outline, height, width) if isinstance(outline["counts"], list) else outline)

    return decode
