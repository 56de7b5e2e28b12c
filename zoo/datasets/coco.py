"""COCO object composition, as Pic2Word defines it: find a photo from one object cut out of it and its other classes."""

from dataclasses import replace
from pathlib import Path

from PIL import Image

from indexing.cache import atomic_path, cache_dir
from indexing.digests import digest_of, file_digest
from indexing.errors import InputError
from indexing.images import load_image
from indexing.tables import read_table
from zoo.datasets.annotations import first_existing, no_such_split
from zoo.datasets.coco_queries import ANNOTATIONS, COLUMNS, MASKED, PHOTOS, TABLE, build_queries, coco_folder
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet

PROTOCOL = Protocol(reference="kept", recall_at=(1, 5, 10), headline=("R@1", "R@5", "R@10"))
_SIDE = 224
Box = tuple[int, int, int, int]


def read(root: Path, split: str) -> Dataset:
    """With the folder's own queries if it has any, and else with those of seed 0, built once in the cache."""
    folder = queries = coco_folder(root)
    if split != "val":
        raise no_such_split(root, split, ["val"], TABLE)
    if not (folder / TABLE).exists():
        queries = cache_dir("coco", digest_of(str(folder), file_digest(first_existing(folder, TABLE, ANNOTATIONS))))
        if not (queries / TABLE).exists():
            build_queries(folder, queries, seed=0)
    table = read_table(queries / TABLE, {name: [name] for name in COLUMNS})
    triplets = [_triplet(row) for row in table.rows]
    lines = (f"{queries / TABLE}, line {line}" for line in table.lines)
    boxes = {
        t.reference: _box(row["query_regions"], at) for t, row, at in zip(triplets, table.rows, lines, strict=True)
    }

    def locate(item: str) -> Path:
        return _cut_out(queries / item, boxes[item]) if item in boxes else folder / PHOTOS / item

    # Another draw of objects is another benchmark, so the protocol names the draw.
    drawn = digest_of([(t.id, t.prompt, boxes[t.reference]) for t in triplets])[:8]
    gallery = {ALL: [triplet.target for triplet in triplets]}
    return Dataset("coco", split, triplets, gallery, locate, replace(PROTOCOL, note=f"queries {drawn}"))


def _triplet(row: dict[str, str]) -> Triplet:
    others = [name.strip() for name in row["classes"].split(";") if name.strip()]
    prompt = f"a photo of * and {row['query_class']} and {' and '.join(others)}".strip()  # may end in "and", as theirs
    text = " and ".join([row["query_class"], *others])
    return Triplet(row["id"], f"{MASKED}/{row['id']}", (text,), (row["id"],), prompt=prompt)


def _box(cell: str, place: str) -> Box:
    try:
        left, top, right, bottom = (int(float(number)) for number in cell.split(";"))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place}: expected a box as x1;y1;x2;y2, found {cell!r}") from error
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _cut_out(masked: Path, box: Box) -> Path:
    """Stretched to a square, so that no model's centre crop loses a part of the object."""
    if not masked.is_file():
        return masked
    path = cache_dir("coco", "objects") / f"{digest_of(file_digest(masked), box)}.png"
    if not path.exists():
        square = load_image(masked).crop(box).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        with atomic_path(path) as scratch:
            square.save(scratch, compress_level=1)
    return path
