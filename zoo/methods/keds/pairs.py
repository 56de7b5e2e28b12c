"""Image-caption pairs, as a gallery whose `title` column holds the captions."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.folders import walk_files
from indexing.gallery import Gallery, gallery_of_files
from indexing.images import SUFFIXES
from indexing.progress import notice
from indexing.sources import BUILT_IN_GALLERIES, open_gallery
from indexing.tables import TABLE_SUFFIXES, read_json_lines, read_table, read_text, relative_path
from zoo.methods.keds.shards import open_shards

_COLUMNS = {
    "image": ("image", "file_name", "filepath", "image_path", "path", "file", "img"),
    "caption": ("caption", "text", "title", "description", "name"),
}
_LISTINGS = ("metadata.csv", "metadata.jsonl", "captions.csv", "captions.tsv", "captions.txt")


def read_pairs(sources: Sequence[str | Path], need_captions: bool = True) -> Gallery:
    """A source is a folder, a table, a WebDataset shard or a folder of them, or a built-in gallery's name."""
    parts = [_with_captions(source, need_captions) for source in sources]
    starts = [0, *accumulate(map(len, parts))]

    def locate(row: int) -> Path:
        part = bisect_right(starts, row) - 1
        return parts[part].locate(row - starts[part])

    return Gallery(
        ", ".join(part.name for part in parts),
        [item for part in parts for item in part.ids],
        [content for part in parts for content in part.digests],
        locate,
        {"title": [" ".join(caption.split()) for part in parts for caption in part.columns["title"]]},
        " ".join(part.credit for part in parts if part.credit),
    )


def sample_rows(total: int, count: int, seed: int) -> np.ndarray:
    """Ascending. A smaller sample with the same seed is part of a larger one."""
    return np.sort(np.random.default_rng(seed).permutation(total)[:count])


def _with_captions(source: str | Path, needed: bool) -> Gallery:
    pairs = _open(source)
    if not len(pairs):
        raise InputError(f"{source} has no images")
    captioned = [bool(caption.strip()) for caption in pairs.columns["title"]]
    if not needed or all(captioned):
        return pairs
    if not any(captioned):
        raise InputError(f"{source} has no captions: put NAME.txt beside each image, or list them in a metadata.csv")
    notice(f"Skipped {captioned.count(False):,} images without a caption, such as {pairs.ids[captioned.index(False)]}")
    return pairs.select(np.flatnonzero(captioned).tolist())


def _open(source: str | Path) -> Gallery:
    if source in BUILT_IN_GALLERIES:
        gallery = open_gallery(source)
        variants = gallery.columns.get("group", gallery.ids)  # they would crowd out other neighbours
        plainest = sorted(range(len(gallery)), key=lambda row: -len(gallery.columns["title"][row]))
        return gallery.select(sorted({variants[row]: row for row in plainest}.values()))
    path = Path(source).expanduser()
    if path.is_dir():
        return _folder(path)
    if not path.is_file():
        raise InputError(f"no file or folder {source}")
    if path.suffix.lower() == ".tar":
        return open_shards(path.stem, [path])
    if path.suffix.lower() not in (*TABLE_SUFFIXES, ".jsonl", ".txt"):
        raise InputError(f"{source} holds no pairs: give a folder, a CSV, Parquet or JSON Lines table, or .tar shards")
    return _table(path)


def _folder(folder: Path) -> Gallery:
    if listing := next((folder / name for name in _LISTINGS if (folder / name).is_file()), None):
        return _table(listing)
    files = {item: Path(path) for item, path in walk_files(folder)}
    images = {item: path for item, path in files.items() if path.suffix.lower() in SUFFIXES}
    texts = {path.with_suffix(""): path for path in files.values() if path.suffix.lower() in (".txt", ".caption")}
    beside = [texts.get(path.with_suffix("")) or texts.get(path) for path in images.values()]
    if not any(beside) and (shards := [path for path in files.values() if path.suffix.lower() == ".tar"]):
        return open_shards(folder.resolve().name, shards)
    captions = [read_text(text) if text else "" for text in beside]
    return gallery_of_files(folder.resolve().name, list(images), list(images.values()), {"title": captions})


def _table(path: Path) -> Gallery:
    if path.suffix.lower() == ".jsonl":
        rows = [_json_row(path, number, row) for number, row in read_json_lines(path)]
    else:
        rows = read_table(path, _COLUMNS).rows
    ids = [row["image"] for row in rows]
    if remote := next((item for item in ids if item.startswith(("http://", "https://"))), None):
        raise InputError(f"{path} lists addresses such as {remote}: download them first, with img2dataset for one")
    paths = [path.parent / relative_path(item) for item in ids]
    return gallery_of_files(path.stem, ids, paths, {"title": [row["caption"] for row in rows]})


def _json_row(path: Path, number: int, row: dict[str, object]) -> dict[str, str]:
    cells = {name: next((row[key] for key in keys if key in row), None) for name, keys in _COLUMNS.items()}
    if not all(isinstance(cell, str) for cell in cells.values()):
        raise InputError(f'{path}, line {number}: expected {{"file_name": "...", "text": "..."}}')
    return {name: str(cell) for name, cell in cells.items()}
