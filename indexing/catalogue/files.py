"""From a table's cell to a picture on disk. The cell may be a path, a bare file name or an id."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from indexing.errors import InputError
from indexing.folders import walk_files
from indexing.images import SUFFIXES, looks_like_image

_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)
_ZEROS = "\0"  # in a listing, stands for a number's leading zeros
_Listing = dict[str, list[str]]  # the end of a path, with and without its extension -> the files that end so


def find_pictures(cells: Collection[str], root: Path, named: bool, confined: bool) -> dict[str, str | InputError]:
    """Each cell's file, or why it has none.

    A cell that is no path from `root` is matched against file names: anywhere below a folder that the user `named`,
    else in `root` or one of its subfolders, whichever holds most. A `confined` table cannot leave `root`.
    """
    found: dict[str, str | InputError] = {}
    for cell in cells:
        path = os.path.normpath(os.path.join(root, _as_path(cell)))  # noqa: PTH118 (Path is 4x slower)
        if confined and not Path(path).is_relative_to(root):
            found[cell] = InputError("it lies outside the data set")
        elif os.path.isfile(path):  # noqa: PTH113
            is_picture = _suffix(path) in SUFFIXES or looks_like_image(Path(path))
            found[cell] = path if is_picture else InputError("not a picture")
    if loose := [cell for cell in cells if cell not in found]:
        listing = _folder_listing(root) if named else _likeliest_listing(root, loose)
        found |= {cell: _only(_matches(cell, listing), root) for cell in loose}
    return found


def _likeliest_listing(root: Path, cells: Collection[str]) -> _Listing:
    """One folder only: a missing 7.jpg must not be filled by an unrelated 7.jpg elsewhere."""
    entries = sorted(root.iterdir(), key=lambda entry: (entry.name.lower() != "images", entry.name))
    best = _listing([(entry.name, str(entry)) for entry in entries if entry.is_file()])
    most = sum(bool(_matches(cell, best)) for cell in cells)
    for folder in (entry for entry in entries if entry.is_dir() and not entry.name.startswith(".")):
        if 2 * most > len(cells):
            break
        listing = _folder_listing(folder)
        if (count := sum(bool(_matches(cell, listing)) for cell in cells)) > most:
            best, most = listing, count
    return best


def _folder_listing(folder: Path) -> _Listing:
    """A cell may start with the folder's own name."""
    return _listing([(f"{folder.name}/{item}", f"{folder}{os.sep}{item}") for item, _ in walk_files(folder)])


def _listing(files: list[tuple[str, str]]) -> _Listing:
    listing: _Listing = {}
    for item, path in files:
        if (suffix := _suffix(item)) in SUFFIXES:
            for ending in _endings(_plain(item)):
                listing.setdefault(ending, []).append(path)
                listing.setdefault(stem := ending[: -len(suffix)], []).append(path)
                if stem.startswith("0") and stem.isdecimal():
                    listing.setdefault(_ZEROS + stem.lstrip("0"), []).append(path)
    return listing


def _matches(cell: str, listing: _Listing) -> list[str]:
    """Another computer's absolute path matches by its longest known ending.

    pandas writes the id 17 as 17.0, and a spreadsheet saves 0017 as 17.
    """
    plain = _plain(_as_path(cell)).removeprefix("./")
    number = plain.removesuffix(".0")
    keys = _endings(plain) if _ABSOLUTE.match(plain) else (plain, number, _ZEROS + number)
    return next((listing[key] for key in keys if key in listing), [])


def _only(paths: list[str], root: Path) -> str | InputError:
    if len(paths) > 1:
        return InputError(f"it could be {' or '.join(os.path.relpath(path, root) for path in paths[:3])}")
    return paths[0] if paths else InputError("no such file")


def _endings(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _as_path(cell: str) -> str:
    return (unquote(cell[len("file://") :]) if cell.startswith("file://") else cell).replace("\\", "/")


def _plain(path: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", path.replace("\\", "/")).lower()


def _suffix(path: str) -> str:
    return path[path.rfind(".") :].lower()
