"""An image data set of the Hub: Parquet with embedded pictures, an image folder, or a table of links."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from indexing.catalogue.columns import find_header, gallery_columns
from indexing.catalogue.embedded import as_columns, embedded_column, open_embedded
from indexing.catalogue.table import open_catalogue
from indexing.errors import InputError
from indexing.folders import walk_files
from indexing.gallery import Gallery, gallery_of_files
from indexing.images import SUFFIXES
from indexing.progress import notice
from indexing.tables import TABLE_SUFFIXES, read_json_lines, read_table, relative_path

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_NOT_CLASSES = ("", "train", "test", "val", "valid", "validation", "data", "images")


def open_dataset_folder(folder: Path, name: str, mapping: Mapping[str, str]) -> Gallery:
    """A downloaded data set, whatever its layout."""
    files = [item for item, _ in walk_files(folder)]
    pictures = [item for item in files if PurePosixPath(item).suffix.lower() in SUFFIXES]
    metadata = [item for item in files if PurePosixPath(item).name in _METADATA and pictures]
    tables = [item for item in files if item.lower().endswith(TABLE_SUFFIXES) and item not in metadata]
    holders = [
        folder / item for item in tables if item.endswith(".parquet") and embedded_column(folder / item, mapping)
    ]
    if holders:
        return open_embedded(holders, folder, name, mapping)
    if len(tables) == 1 and not metadata:
        try:
            return open_catalogue(folder / tables[0], name, mapping, stranger=True)
        except InputError as error:
            if not pictures or mapping:
                raise
            notice(f"Using the pictures of {name} without its table: {error}")
    if pictures:
        return _image_folder(folder, pictures, metadata, name, mapping)
    if tables:
        raise InputError(f"{name} has several tables: add one to the address, such as /{tables[0]}")
    raise InputError(f"{name} has no image files and no table; unpack archives into a folder, and give that")


def _image_folder(
    folder: Path, pictures: list[str], metadata: list[str], name: str, mapping: Mapping[str, str]
) -> Gallery:
    """Columns come from metadata files, or else a picture's folder is its label."""
    rows: dict[str, dict[str, Any]] = {item: {} for item in pictures}
    for table in metadata:
        for row in _metadata_rows(folder / table):
            file_name = str(row.pop(find_header(row, ["file_name"]) or "", ""))
            item = (Path(table).parent / relative_path(file_name)).as_posix()
            if item in rows:
                rows[item] = row
            else:
                notice(f"Skipped {table}: {file_name}: no such file")
    for item in () if metadata else pictures:
        if (label := PurePosixPath(item).parent.name) not in _NOT_CLASSES:
            rows[item] = {"label": label}
    columns = gallery_columns(as_columns(list(rows.values())), mapping)
    return gallery_of_files(name, pictures, [folder / item for item in pictures], columns)


def _metadata_rows(path: Path) -> list[dict[str, Any]]:
    if path.suffix == ".jsonl":
        return [row for _, row in read_json_lines(path)]
    return list(read_table(path, {"file_name": ["file_name"]}).rows)
