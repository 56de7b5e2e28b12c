"""Rows of numbers as text. Of a long file only a sample is parsed, so time and memory stay small."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.rooms.scans.formats import check_count
from indexing.rooms.scans.tables import ENOUGH, Points, named_columns, sample_rows, unnamed_columns

_HEADER_LINES = 20
_LONGEST_LINE = 4096
_NUMBER = re.compile(r"[-+]?(?:\d[\d.e+-]*|\.\d[\de+-]*|nan|inf)", re.IGNORECASE)
_NUMBERS = re.compile(rf'[\s"]*(?:{_NUMBER.pattern}(?:[\s,;"]+|$)){{3,}}', re.IGNORECASE)


def read_text(path: Path) -> Points:
    """Spaces, tabs, commas or semicolons between numbers, after an optional title, count or column names."""
    (lines,) = count_in(path, b"\n")
    check_count(lines - _HEADER_LINES, "or more points")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = ""
        for line in islice(iter(partial(file.readline, _LONGEST_LINE), ""), _HEADER_LINES):
            if _NUMBERS.match(line):
                break
            header = line if line.strip() else header
        else:
            raise InputError("it does not start with lines of x, y and z in UTF-8 text")
        decimal_commas = ";" in line or (re.search(r"\d,\d+\s+[-\d]", line) is not None)
        separators = str.maketrans(',;"', ".  " if decimal_commas else "   ")
        first = line.translate(separators).partition("#")[0].split()
        numeric = [column for column, word in enumerate(first) if _NUMBER.fullmatch(word)]  # not a label in words
        rows = (row.translate(separators) for row in sample_lines(chain([line], file), lines))
        table = np.loadtxt(rows, usecols=numeric if len(numeric) < len(first) else None, ndmin=2)
    names = re.findall(r"[a-z]\w*", header.lower())
    if len(names) == len(first) and {"x", "y", "z"} <= set(names):
        return named_columns({names[column]: values for column, values in zip(numeric, table.T, strict=True)})
    return unnamed_columns(table)


def sample_lines(lines: Iterable[str], count: int) -> Iterable[str]:
    if count <= ENOUGH:
        return lines
    chosen = np.zeros(count, np.uint8)
    chosen[sample_rows(count)] = 1
    return compress(lines, chosen.tobytes())


def count_in(path: Path, *words: bytes) -> list[int]:
    """How often each occurs, at the speed of the disk. One that straddles two megabytes is missed."""
    counts = [0] * len(words)
    with path.open("rb") as file:
        while block := file.read(2**20):
            counts = [count + block.count(word) for count, word in zip(counts, words, strict=True)]
    return counts
