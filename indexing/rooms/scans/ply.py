"""A PLY file's header, and its vertices alone, which are all that is needed of a cloud or of a dense mesh."""

from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.rooms.scans.formats import check_count
from indexing.rooms.scans.records import LONGEST_HEADER, read_records
from indexing.rooms.scans.tables import ENOUGH, Points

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
        text, end, rest = file.read(LONGEST_HEADER).partition(b"end_header")
    if not text.removeprefix(BOM_UTF8).lower().startswith(b"ply") or not end:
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
    record = np.dtype([(name, _TYPES.get(kind, kind)) for kind, name in header.properties["vertex"]])
    record = record.newbyteorder(">" if "big" in header.encoding else "<")
    return read_records(path, header.length, header.counts["vertex"], record, as_text=header.encoding == "ascii")
