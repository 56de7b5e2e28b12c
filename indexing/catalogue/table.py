"""A CSV or Parquet table whose rows name pictures by path, id or link."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from indexing.catalogue.columns import USUAL_HEADERS, gallery_columns, picture_header
from indexing.catalogue.files import find_pictures
from indexing.catalogue.links import download_pictures, is_link, split_links
from indexing.errors import InputError
from indexing.gallery import Gallery, gallery_of_files
from indexing.progress import notice
from indexing.tables import read_table


def open_catalogue(path: Path, name: str, mapping: Mapping[str, str], stranger: bool = False) -> Gallery:
    """Rows without a picture are named and left out. A `stranger`'s table reaches no local file or private address."""
    cells, lines = _read_cells(path, mapping)
    header = picture_header(cells, mapping)
    cells, lines = _row_for_each_picture(cells, lines, header)
    columns = gallery_columns(cells, mapping, header)
    if "group" not in {*columns, *mapping} and len(set(lines)) < len(lines):
        columns["group"] = list(map(str, lines))
    root = Path(os.path.abspath(path.parent))  # noqa: PTH100 (a Hub snapshot's links must stay unresolved)
    folder = Path(os.path.normpath(root / Path(mapping.get("folder", "")).expanduser()))
    if not folder.is_dir():
        raise InputError(f"no folder {folder} to look for the pictures of {path.name} in")

    named = dict.fromkeys(cells[header])
    local = [cell for cell in named if cell and not is_link(cell)]
    files = find_pictures(local, folder, named="folder" in mapping, confined=stranger)
    files |= download_pictures([cell for cell in named if is_link(cell)], f"Downloading {name}", public_only=stranger)
    files[""] = InputError(f"the {header} cell is empty")

    found = {row: file for row, cell in enumerate(cells[header]) if isinstance(file := files[cell], str)}
    faults = [
        f"{path.name}, line {lines[row]}: {cell}{': ' if cell else ''}{files[cell]}"
        for row, cell in enumerate(cells[header])
        if row not in found
    ]
    if not found:
        raise InputError(
            f"no picture found for any row ({faults[0]}); "
            f"if they are not in the column {header}, or not beside the table, add ?image=COLUMN&folder=FOLDER"
        )
    for fault in faults:
        notice(f"Skipped {fault}")
    ids = [cell if is_link(cell := cells[header][row]) else _relative(file, root) for row, file in found.items()]
    kept = {column: [values[row] for row in found] for column, values in columns.items()}
    if header in kept:  # visitors see the columns, and have no need of the host's folders
        kept[header] = [item if os.path.isabs(cell) else cell for item, cell in zip(ids, kept[header], strict=True)]  # noqa: PTH117
    return gallery_of_files(name, _distinct(ids), list(found.values()), kept)


def _read_cells(path: Path, mapping: Mapping[str, str]) -> tuple[dict[str, list[str]], list[int]]:
    """Each column under its header as written, and each row's line."""
    wanted = [mapping["image"]] if mapping.get("image") else USUAL_HEADERS["image"]
    try:
        table = read_table(path, {"image": wanted})
    except InputError as error:
        if "no header row" in str(error) and not mapping.get("image"):
            raise InputError(
                f"{path} has no column of pictures (image, image_link, file_name, id...): "
                f"name yours, as in '{path.name}?image=COLUMN'"
            ) from error
        raise
    if not table.rows:
        raise InputError(f"{path} has no rows")
    headers = _distinct(table.headers)
    cells = {header: [row[column] for row in table.rows] for header, column in zip(headers, table.columns, strict=True)}
    return cells, table.lines


def _row_for_each_picture(
    cells: dict[str, list[str]], lines: list[int], header: str
) -> tuple[dict[str, list[str]], list[int]]:
    pictures = [(row, picture) for row, cell in enumerate(cells[header]) for picture in split_links(cell)]
    repeated = {name: [values[row] for row, _ in pictures] for name, values in cells.items()}
    return repeated | {header: [picture for _, picture in pictures]}, [lines[row] for row, _ in pictures]


def _relative(file: str, root: Path) -> str:
    inside = file.removeprefix(f"{root}{os.sep}")
    return (inside if inside != file else os.path.relpath(file, root)).replace(os.sep, "/")


def _distinct(names: Iterable[str]) -> list[str]:
    """A repeat becomes name#2, as when the sizes of one shirt share a picture."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return distinct
