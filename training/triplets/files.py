"""The files of SPN's authors: the pool, the captions and the generated triplets."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from indexing.cache import write_json
from indexing.errors import InputError
from indexing.tables import read_json, relative_path
from training.triplets.generation import Generated, Generation, Pool
from zoo.datasets import open_dataset
from zoo.datasets.annotations import by_stem, read_records, texts

POOL = "optimized_images.json"
_FASHIONIQ_KEYS = ("candidate", "target", "captions")


def read_generated(file: Path, root: Path) -> list[tuple[Path, Path, Sequence[str]]]:
    """Each triplet's reference, target and wordings, from either layout. `root` is the data set's or the gallery's."""
    in_images = by_stem(root / "images", ".png")
    in_cirr = cache(lambda: open_dataset("cirr", root, "train").source)

    @cache
    def locate(name: str, is_cirr: bool) -> Path:
        if is_cirr:
            return in_cirr()(name)  # type: ignore[operator]
        return path if (path := root / relative_path(name)).is_file() else in_images(name)

    def triplet(_: int, record: dict[str, Any]) -> tuple[str, str, Sequence[str], bool]:
        is_cirr = "target_hard" in record
        reference, target, text = ("reference", "target_hard", "caption") if is_cirr else _FASHIONIQ_KEYS
        return str(record[reference]), str(record[target]), texts(record.get("llm_caption") or record[text]), is_cirr

    return [(locate(r, cirr), locate(t, cirr), wordings) for r, t, wordings, cirr in read_records(file, triplet)]


def read_captions(file: Path) -> list[tuple[str, str]]:
    """Each image's name and caption."""
    return read_records(file, lambda _, record: (str(record["image_id"]), texts(record["caption"])[0]))


def read_copies(file: Path) -> tuple[list[str], dict[str, int]]:
    """The names that stand for their copies, and every name's place among them."""
    match read_json(file):
        case [list(names), list(), dict(places)] if all(place in range(len(names)) for place in places.values()):
            return [str(name) for name in names], places
    raise InputError(f"{file}: expected [names, paths, {{name: place}}]")


def triplets_path(folder: Path, pool: Pool, tag: str, rewritten: bool) -> Path:
    tag += "_llm" * rewritten
    if pool.layout == "cirr":
        captions = "cirr/captions" if (folder / "cirr/captions").is_dir() else "captions"
        return folder / captions / f"cap.rc2.train.extend_{tag}.json"
    return folder / "captions" / f"cap.extend_{tag}.train.json"


def write_generation(generation: Generation, folder: Path, tag: str, overwrite: bool = False) -> Path:
    """Write the three files and give that of the triplets. A data set's own list of copies is left as it is."""
    pool, rewritten = generation.pool, any(triplet.rewritten for triplet in generation.triplets)
    name, rows = cache(_namer(pool)), range(len(pool.gallery))
    paths = [str(pool.gallery.locate(row)) for row in rows]
    captions = [
        {"image_id": name(row), "image_path": paths[row], "caption": caption.text}
        for row, caption in generation.captions.items()
    ]
    path = triplets_path(folder, pool, tag, rewritten)
    files: dict[Path, Any] = {
        folder / f"image_captions_{tag}.json": captions,
        path: [_record(generation, triplet, name) for triplet in generation.triplets],
    }
    if not (pool.layout and (folder / POOL).exists()):
        places = {name(row): row for row in rows} | dict(pool.rows)
        files = {folder / POOL: [[name(row) for row in rows], paths, places]} | files
    for file, value in files.items():
        if file.exists() and not overwrite and file.read_bytes() != (json.dumps(value, indent=1) + "\n").encode():
            raise InputError(f"{file} exists and differs: choose another --tag or --out, or add --overwrite")
    for file, value in files.items():
        write_json(file, value, indent=1)
    return path


def _namer(pool: Pool) -> Callable[[int], str]:
    """An id where `read_generated` can find the picture by it, else the picture's whole path."""

    def name(row: int) -> str:
        item = pool.gallery.ids[row]
        found = pool.layout or (pool.root and (pool.root / item).is_file())
        return item if found else str(pool.gallery.locate(row).absolute())

    return name


def _record(generation: Generation, triplet: Generated, name: Callable[[int], str]) -> dict[str, Any]:
    reference, target, wordings = name(triplet.reference), name(triplet.target), list(triplet.texts)
    record: dict[str, Any] = dict(zip(_FASHIONIQ_KEYS, (reference, target, wordings), strict=True))
    if generation.pool.layout == "cirr":
        group = {"id": 0, "members": [reference, target]}
        record = {"reference": reference, "target_hard": target, "caption": wordings, "pairid": 0, "img_set": group}
    record["caption1"], record["caption2"] = (
        generation.captions[row].text for row in (triplet.reference, triplet.target)
    )
    return record | ({"llm_caption": triplet.rewritten} if triplet.rewritten else {})
