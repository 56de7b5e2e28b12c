"""Benchmarks in each official layout, small enough to work out by hand, and files of rankings for them."""

import json

import numpy as np
from PIL import Image

CATEGORIES = ("dress", "shirt", "toptee")


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def write_images(paths):
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        blocks = np.random.default_rng(number).integers(0, 256, (4, 4, 3), np.uint8)
        Image.fromarray(blocks).resize((40, 48), Image.Resampling.NEAREST).save(path)


def fashioniq(root, queries=(4, 2, 2), size=60, images=False, texts=None):
    """Row r of dress asks from d0 for d(r + 1), so queries share their reference."""
    for category, count in zip(CATEGORIES, queries, strict=True):
        ids = [f"{category[0]}{number}" for number in range(size)]
        captions = [
            (texts or {}).get(f"{category}-{row}", [f"is {category} {row}.", " longer?"]) for row in range(count)
        ]
        records = [{"candidate": ids[0], "target": ids[row + 1], "captions": captions[row]} for row in range(count)]
        write_json(root / f"captions/cap.{category}.val.json", records)
        write_json(root / f"image_splits/split.{category}.val.json", ids)
    if images:
        names = [f"{category[0]}{n}.{('png', 'jpg')[n % 2]}" for category in CATEGORIES for n in range(size)]
        write_images([root / "images" / name for name in names])
    return root


def cirr(root, split="val", annotations="", pictures=None, size=60):
    """Query 100 + n asks from i(6n) for i(6n + 1), within the set i(6n) to i(6n + 5)."""
    names, records = [f"i{number}" for number in range(size)], []
    for number in range(3):
        members = names[6 * number :][:6]
        asked = {"pairid": 100 + number, "reference": members[0], "caption": f"change {number}"}
        records.append(asked | {"img_set": {"members": members}} | {"val": {"target_hard": members[1]}}.get(split, {}))
    write_json(root / annotations / f"captions/cap.rc2.{split}.json", records)
    write_json(root / annotations / f"image_splits/split.rc2.{split}.json", {n: f"./dev/{n}.png" for n in names})
    if pictures is not None:
        write_images([root / pictures / f"dev/{name}.png" for name in names])
    return root


def circo(root, split="val", images=False):
    """One query, from image 1, with the correct images 2, 3 and 4."""
    answers = {"target_img_id": 2, "gt_img_ids": [2, 3, 4], "semantic_aspects": ["addition"]} if split == "val" else {}
    record = {"id": 0, "reference_img_id": 1, "relative_caption": "has two", "shared_concept": "a dog"}
    write_json(root / f"annotations/{split}.json", [record | answers])
    if images:
        coco, ids = root / "COCO2017_unlabeled", range(1, 61)
        write_json(coco / "annotations/image_info_unlabeled2017.json", {"images": [{"id": n} for n in ids]})
        write_images([coco / f"unlabeled2017/{number:012}.jpg" for number in ids])
    return root


def scanrefer(root):
    rooms = {"scene0001_00": "piano", "scene0002_00": "toilet", "scene0003_00": "bed"}
    box = {"center": [0, 0, 0.5], "size": [1, 1, 1], "rgb": [200, 30, 30]}
    write_json(
        root / "ScanRefer_filtered_val.json",
        [{"scene_id": room, "description": f"there is a {label}"} for room, label in rooms.items()],
    )
    lines = [json.dumps({"scene_id": room, "objects": [{"label": label, **box}]}) for room, label in rooms.items()]
    (root / "objects.jsonl").write_text("\n".join(lines))
    return root


def lists_with_ranks(dataset, ranks, depth=50):
    """For each query a list with the target at its rank, and without the reference."""
    lists = {}
    for triplet, rank in zip(dataset.triplets, ranks, strict=True):
        gallery = dataset.galleries[triplet.category]
        others = [item for item in gallery if item not in (triplet.reference, *triplet.targets)]
        lists[triplet.id] = [*others[: rank - 1], triplet.target, *others[rank - 1 :]][:depth]
    return lists


def trec_lines(lists, ending="run"):
    return [
        f"{query} Q0 {item} {rank} {1 / rank} {ending}"
        for query, items in lists.items()
        for rank, item in enumerate(items, 1)
    ]


def write_lines(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path
