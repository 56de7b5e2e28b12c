"""Points that follow a header as fixed records, in bytes or as lines: the body of a PLY or PCD file."""

import io
from itertools import islice
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.rooms.scans.formats import CUT_SHORT
from indexing.rooms.scans.tables import ENOUGH, Points, from_array
from indexing.rooms.scans.text import sample_lines

LONGEST_HEADER = 2**16


def read_records(path: Path, offset: int, count: int, record: np.dtype, as_text: bool) -> Points:
    """Of a large file only a sample is held in memory."""
    if not as_text:
        if path.stat().st_size < offset + count * record.itemsize:
            raise InputError(CUT_SHORT)
        return from_array(np.memmap(path, record, "r", offset, count))
    with path.open("rb") as file:
        file.seek(offset)
        lines = islice(filter(str.strip, io.TextIOWrapper(file, "ascii", "replace")), count)
        table = np.loadtxt(sample_lines(lines, count), ndmin=2)
    if len(table) < min(count, ENOUGH):
        raise InputError(CUT_SHORT)
    if table.shape[1] != len(record.names or ()):
        raise InputError(f"its header names {len(record.names or ())} columns, but its lines have {table.shape[1]}")
    with np.errstate(invalid="ignore"):  # a missing point may have NaN for a whole number
        return from_array(np.rec.fromarrays(list(table.T), record))
