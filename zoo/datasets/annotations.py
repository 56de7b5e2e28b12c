"""What the readers share: finding a benchmark's files and naming the record that is at fault."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from indexing.errors import InputError
from indexing.folders import walk_files
from indexing.images import SUFFIXES
from indexing.tables import read_json


def first_existing(root: Path, *candidates: str) -> Path:
    """Copies of a benchmark are arranged in several ways."""
    for candidate in candidates:
        if (root / candidate).exists():
            return root / candidate
    raise InputError(f"{root} has no {' or '.join(candidates)}")


def no_such_split(root: Path, split: str, found: Iterable[str], expected: str) -> InputError:
    splits = ", ".join(sorted(set(found)))
    return InputError(f"{root} has no split {split!r}, only {splits}" if splits else f"{root} has no {expected}")


def read_records[Item](path: Path, convert: Callable[[int, Any], Item], key: str | None = None) -> list[Item]:
    """`convert(row, record)` over a JSON list, or over the list under `key`. Rows count from 0."""
    records = read_json(path)
    if key and isinstance(records, dict):
        records = records.get(key)
    if not isinstance(records, list):
        raise InputError(f"{path}: expected a JSON list" + (f" under {key!r}" if key else ""))
    converted = []
    for row, record in enumerate(records):
        try:
            converted.append(convert(row, record))
        except KeyError as error:
            raise InputError(f"{path}, record {row}: no key {error}") from error
        except (TypeError, AttributeError, ValueError) as error:
            raise InputError(f"{path}, record {row}: not in the benchmark's format ({error})") from error
    return converted


def texts(value: str | Sequence[str]) -> tuple[str, ...]:
    captions = (value,) if isinstance(value, str) else tuple(value)
    if not captions or not all(isinstance(caption, str) for caption in captions):
        raise TypeError("captions must be text")
    return captions


def by_stem(folder: Path, usual_suffix: str) -> Callable[[str], Path]:
    """Finds an image by its name without extension, at any depth. The folder is listed on first use."""
    files: dict[str, str] | None = None

    def locate(item: str) -> Path:
        nonlocal files
        if files is None:
            found = walk_files(folder) if folder.is_dir() else []
            names = ((name.rpartition("/")[2].rpartition("."), path) for name, path in reversed(found))
            files = {stem: path for (stem, dot, suffix), path in names if (dot + suffix).lower() in SUFFIXES}
        return Path(files.get(item) or folder / f"{item}{usual_suffix}")

    return locate
