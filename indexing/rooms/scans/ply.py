"""A PLY file's header, and its vertices alone, which are all that is needed of a cloud or of a dense mesh."""

import io
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.rooms.scans.formats import CUT_SHORT, check_count
from indexing.rooms.scans.tables import ENOUGH, Points, from_array, named_columns
from indexing.rooms.scans.text import sample_lines

_LONGEST_HEADER = 2**16
# NumPy knows PLY's other type names, such as uint8 and float32.
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


@dataclass(frozen=True)
class PlyHeader:
    length: int  # in bytes
    encoding: str
    counts: dict[str, int]  # by element, in the file's order
    properties: dict[str, list[list[str]]]  # by element: the words of each, such as ["float", "x"]
    textured: bool

    @property
    def vertices_suffice(self) -> bool:
        coloured_faces = self.textured or any(words[-1] == "red" for words in self.properties.get("face", ()))
        plain = next(iter(self.counts)) == "vertex" and all(len(words) == 2 for words in self.properties["vertex"])
        return plain and (not self.counts.get("face") or (self.counts["vertex"] > ENOUGH and not coloured_faces))


def read_header(path: Path) -> PlyHeader:
    with path.open("rb") as file:
        text, end, rest = file.read(_LONGEST_HEADER).partition(b"end_header")
    if not text.lower().startswith(b"ply") or not end:
        raise InputError("it has no PLY header")
    encoding, counts, properties = "", dict[str, int](), dict[str, list[list[str]]]()
    for keyword, *words in filter(None, map(str.split, text.decode(errors="replace").splitlines())):
        if keyword == "format":
            encoding = words[0]
        elif keyword == "element":
            counts[words[0]], properties[words[0]] = int(words[1]), []
        elif keyword == "property":
            properties[list(counts)[-1]].append(words)
    if not counts.get("vertex"):
        raise InputError("it holds no points")
    check_count(counts["vertex"])
    length = len(text) + len(end) + rest.find(b"\n") + 1
    return PlyHeader(length, encoding, counts, properties, b"texturefile" in text.lower())


def read_vertices(path: Path, header: PlyHeader) -> Points:
    count, properties = header.counts["vertex"], header.properties["vertex"]
    record = np.dtype([(name, _TYPES.get(kind, kind)) for kind, name in properties])
    if header.encoding != "ascii":
        if path.stat().st_size < header.length + count * record.itemsize:
            raise InputError(CUT_SHORT)
        order = record.newbyteorder(">" if "big" in header.encoding else "<")
        return from_array(np.memmap(path, order, "r", header.length, count))
    with path.open("rb") as file:
        file.seek(header.length)
        lines = islice(filter(str.strip, io.TextIOWrapper(file, "ascii", "replace")), count)
        table = np.loadtxt(sample_lines(lines, count), ndmin=2)
    if len(table) < min(count, ENOUGH):
        raise InputError(CUT_SHORT)
    names = [name for _, name in properties]
    return named_columns({name: column.astype(record[name]) for name, column in zip(names, table.T, strict=True)})
