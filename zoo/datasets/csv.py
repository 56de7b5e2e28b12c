"""The user's own table of triplets: a reference, a text and a target in each row."""

import os
from pathlib import Path

from indexing.catalogue.files import find_pictures
from indexing.errors import InputError
from indexing.folders import open_folder
from indexing.tables import TABLE_SUFFIXES, read_table, relative_path
from zoo.datasets.annotations import first_existing, no_such_split
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet

_REQUIRED = {
    "reference": ("reference", "reference image", "candidate", "query image", "source", "ref", "image"),
    "text": ("text", "caption", "modification", "modification text", "relative caption", "instruction"),
    "target": ("target", "target image", "targets"),
}
_OPTIONAL = {"id": ("id", "query id"), "category": ("category",), "split": ("split",), "tags": ("tags", "tag")}


def read(root: Path, split: str, images: Path | None = None) -> Dataset:
    """`root` is the table or its folder. The gallery is the folder `images`, or else what the table names."""
    names = [f"{stem}{suffix}" for stem in (split, "triplets") for suffix in TABLE_SUFFIXES]
    path = root if root.is_file() else first_existing(root, *names)
    rows, folder = _rows(path, split), images or path.parent
    ids, spellings = _image_ids(rows, path, images), dict[str, str]()
    triplets: dict[str, Triplet] = {}
    for line, row in rows.items():
        if (key := row["id"]) in triplets:
            raise InputError(f"{path}, line {line}: the id {key!r} is used twice")
        category = spellings.setdefault(row.get("category", ALL).casefold(), row.get("category", ALL))
        targets, tags = tuple(dict.fromkeys(ids[cell] for cell in _parts(row["target"]))), _parts(row.get("tags", ""))
        triplets[key] = Triplet(key, ids[row["reference"]], (row["text"],), targets, category, tags=tags)

    listed = list(open_folder(images).ids) if images else []
    named = {category: dict.fromkeys(listed) for category in spellings.values()}
    for triplet in triplets.values():
        named[triplet.category] |= dict.fromkeys(triplet.targets if images else (triplet.reference, *triplet.targets))
    protocol = Protocol(
        gallery="folder" if images else "the table's images as",
        map_at=(5, 10) if any(len(triplet.targets) > 1 for triplet in triplets.values()) else (),
    )
    galleries = {category: sorted(items) for category, items in named.items()}
    name = path.parent.name if path.stem in (split, "triplets") else path.stem
    return Dataset(name, split, list(triplets.values()), galleries, lambda item: folder / item, protocol)


def _parts(cell: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in cell.split("|") if part.strip())


def _rows(path: Path, split: str) -> dict[int, dict[str, str]]:
    """The split's rows by their line. One without an id is known by its place in the table, from 0."""
    table, rows = read_table(path, _REQUIRED, _OPTIONAL), {}
    for number, (row, line) in enumerate(zip(table.rows, table.lines, strict=True)):
        for column in (*_REQUIRED, "split", "category"):
            if not row.get(column, "absent").strip("| "):
                raise InputError(f"{path}, line {line}: the {column} is empty")
        if row.get("split", split).casefold() == split.casefold():
            rows[line] = row | {"id": row.get("id") or str(number)}
    if table.rows and not rows:
        raise no_such_split(path, split, (row["split"] for row in table.rows), "")
    return rows


def _image_ids(rows: dict[int, dict[str, str]], table: Path, images: Path | None) -> dict[str, str]:
    """One id for every spelling of a file: its path from the gallery's folder. An absent file keeps its cell's."""
    lines = {cell: line for line, row in reversed(rows.items()) for cell in (row["reference"], *_parts(row["target"]))}
    files: dict[str, str] = {}
    for folder in filter(None, (images, table.parent)):
        unfound = lines.keys() - files.keys()
        for cell, found in find_pictures(unfound, folder, named=folder == images, confined=False).items():
            if isinstance(found, str):
                files[cell] = found
            elif str(found) != "no such file":  # those are counted as missing
                raise InputError(f"{table}, line {lines[cell]}: cannot use {cell!r}: {found}")
    base = images or table.parent
    return {cell: Path(os.path.relpath(files.get(cell, base / relative_path(cell)), base)).as_posix() for cell in lines}
