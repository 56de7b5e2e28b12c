"""The user's own table of triplets: a reference, a text and a target in each row."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from indexing.errors import InputError
from indexing.folders import open_folder
from indexing.images import SUFFIXES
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
    table, folder = read_table(path, _REQUIRED, _OPTIONAL), images or path.parent
    identify, spellings = _identifier(folder, path.parent), dict[str, str]()
    triplets: dict[str, Triplet] = {}
    for number, (row, line) in enumerate(zip(table.rows, table.lines, strict=True)):
        for column in (*_REQUIRED, "split", "category"):
            if not row.get(column, "absent").strip("| "):
                raise InputError(f"{path}, line {line}: the {column} is empty")
        if row.get("split", split).casefold() != split.casefold():
            continue
        if (key := row.get("id") or str(number)) in triplets:
            raise InputError(f"{path}, line {line}: the id {key!r} is used twice")
        category = spellings.setdefault(row.get("category", ALL).casefold(), row.get("category", ALL))
        targets, tags = tuple(dict.fromkeys(map(identify, _parts(row["target"])))), _parts(row.get("tags", ""))
        triplets[key] = Triplet(key, identify(row["reference"]), (row["text"],), targets, category, tags=tags)
    if table.rows and not triplets:
        raise no_such_split(path, split, (row["split"] for row in table.rows), "")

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


def _identifier(folder: Path, beside: Path) -> Callable[[str], str]:
    """One id for every spelling of a file: its path from `folder`. As on Windows, letter case need not match."""

    @cache
    def listing(parent: Path) -> dict[str, Path]:
        files = sorted(parent.iterdir()) if parent.is_dir() else []
        stems = {file.stem.casefold(): file for file in files if file.suffix.lower() in SUFFIXES}
        return stems | {file.name.casefold(): file for file in files}

    def find(base: Path, written: Path) -> Path | None:
        if (base / written).is_file():
            return base / written
        for part in written.parts:
            found = base / part if part in ("..", written.anchor) else listing(base).get(part.casefold())
            if found is None:
                return None
            base = found
        return base if base.is_file() else None

    @cache
    def identify(cell: str) -> str:
        written = relative_path(cell)
        files = (find(base, written) for base in (folder, beside, beside / "images"))
        return Path(os.path.relpath(next(filter(None, files), folder / written), folder)).as_posix()

    return identify
