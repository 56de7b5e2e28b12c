"""Text, JSON and tables as people and spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

from indexing.errors import InputError, first_line

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
_DELIMITERS = (",", ";", "\t", "|")
_ROWS_ABOVE_HEADER = 20
_END = "\x03"

Columns = Mapping[str, Sequence[str]]  # our name for a column -> the headers that mean it, most telling first


@dataclass(frozen=True)
class Table:
    """Cells as trimmed text. Recognised columns go by our name for them, the others by their header."""

    columns: list[str]
    headers: list[str]  # the same columns as the file spells them
    rows: list[dict[str, str]]
    lines: list[int]  # where each row is in the file, for messages


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, 'CSV UTF-8')") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number}: expected one JSON object a line ({error.msg})") from error
        if not isinstance(value, dict):
            raise InputError(f"{path}, line {number}: expected a JSON object, found {type(value).__name__}")
        yield number, value


def relative_path(cell: str) -> Path:
    """A path from a table, which may have been written on Windows."""
    return Path(cell.replace("\\", "/"))


def read_table(path: Path, required: Columns, optional: Columns | None = None) -> Table:
    """Read CSV or Parquet. The header is the first row with every required column, whatever its letter case."""
    wanted = "; ".join(" or ".join(headers) for headers in required.values())
    fault = InputError(f"{path} has no header row with the columns: {wanted}")
    for numbered in _readings(path):
        try:
            top = ((row, _name_columns(row, {**required, **(optional or {})})) for _, row in numbered)
            found = next((pair for pair in islice(top, _ROWS_ABOVE_HEADER) if required.keys() <= set(pair[1])), None)
        except InputError as error:  # perhaps only because this delimiter is the wrong one
            found, fault = None, error
        if found:
            return _table(path, *found, numbered)
    raise fault


def _readings(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """The file's numbered rows, once for each delimiter that it might use."""
    if path.suffix.lower() == ".parquet":
        yield _parquet_rows(path)
        return
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'")
    for delimiter in sorted(_DELIMITERS, key=text[:10_000].count, reverse=True):
        yield _csv_rows(path, text, delimiter)


def _csv_rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # A last line of our own shows whether a stray quote has swallowed the rest of the file.
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise csv.Error("a quote is never closed")
                return
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def _parquet_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.read_table(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {first_line(error)}") from error
    yield 0, table.column_names
    for number, cells in enumerate(zip(*(column.to_pylist() for column in table.columns), strict=True), 1):
        yield number, ["" if cell is None else str(cell).strip() for cell in cells]


def plain_header(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def _name_columns(header: list[str], known: Columns) -> list[str]:
    plain, ours = [plain_header(cell) for cell in header], {}
    for name, headers in known.items():
        positions = (plain.index(plain_header(wanted)) for wanted in headers if plain_header(wanted) in plain)
        if (position := next((at for at in positions if at not in ours), None)) is not None:
            ours[position] = name
    names: list[str] = []
    for position, cell in enumerate(header):
        clashes = position not in ours and cell and (cell in known or cell in names)
        names.append(f"{cell} ({position + 1})" if clashes else ours.get(position, cell))
    return names


def _table(path: Path, header: list[str], columns: list[str], numbered: Iterator[tuple[int, list[str]]]) -> Table:
    table = Table([name for name in columns if name], list(compress(header, columns)), [], [])
    for number, cells in numbered:
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under {len(columns)} headers; "
                "put quotes round text that holds the delimiter"
            )
        if any(cells):
            padded = cells + [""] * (len(columns) - len(cells))
            table.rows.append({name: cell for name, cell in zip(columns, padded, strict=False) if name})
            table.lines.append(number)
    return table
