"""Rooms are known by their content, so that what was made from one survives a move or a new name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from indexing.digests import digest_of, file_digest, file_digests
from indexing.rooms.room import Room

_REFERENCE = re.compile(rb'(?:mtllib|map_Kd|TextureFile)[ \t]+([^\r\n]+)|"uri"\s*:\s*"([^":]+)"')
_REFERRING = (".obj", ".mtl", ".ply", ".gltf")


def room_digest(room: Room) -> str:
    """Of what a room is drawn from: its scan with any materials and textures, or else its objects."""
    if room.scan is None:
        return digest_of([(thing.label, thing.center, thing.size, thing.rgb, thing.facing) for thing in room.objects])
    materials = list(_named_in(room.scan))
    files = [room.scan, *materials, *(texture for material in materials for texture in _named_in(material))]
    digests = map(file_digest, files) if room.private else file_digests(files, f"scan {room.scan}")
    return digest_of(room.scan.suffix.lower(), [str(found) for found in digests])


def _named_in(path: Path) -> Iterator[Path]:
    """Only files in its own folder or below, like the readers."""
    if path.suffix.lower() not in _REFERRING:
        return
    with suppress(OSError, ValueError), path.open("rb") as file:  # the reader names whatever is wrong
        for match in _REFERENCE.finditer(file.read(2**16)):
            name = (match[1] or unquote_to_bytes(match[2])).decode(errors="replace").strip().replace("\\", "/")
            if (found := (path.parent / name).resolve()).is_relative_to(path.parent.resolve()) and found.is_file():
                yield found
