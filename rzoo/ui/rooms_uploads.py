"""Visitors' own scans, from uploaded files to private rooms."""

from collections.abc import Sequence
from pathlib import Path

from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.rooms.room import Room
from indexing.rooms.scans.formats import COMPANION_SUFFIXES, MESH_SUFFIXES
from rzoo.ui.uploads import upload_folder

MAX_OWN_SCANS = 8
OWN_PREFIX = "yours/"


def scan_files(uploads: Sequence[Path]) -> list[Path]:
    """The scans among files that were sent together, each mesh with the materials and textures beside it."""
    if gone := [path for path in uploads if not path.is_file()]:
        raise InputError(f"{gone[0].name} has expired; upload it again")
    companions = [path for path in uploads if path.suffix.lower() in COMPANION_SUFFIXES]
    if not companions or not any(path.suffix.lower() in MESH_SUFFIXES for path in uploads):
        return list(uploads)
    return [_gather(path, companions) for path in uploads if path not in companions]


def _gather(scan: Path, companions: Sequence[Path]) -> Path:
    """Gradio gives each upload a folder of its own, and a reader looks no further than that folder."""
    folder = upload_folder() / digest_of([str(path) for path in (scan, *companions)])
    folder.mkdir(exist_ok=True)
    for path in (scan, *companions):
        (folder / path.name).unlink(missing_ok=True)
        (folder / path.name).hardlink_to(path)
    return folder / scan.name


def own_room(scan: Path, others: Sequence[Room]) -> Room:
    """An upload as a room, under an id that none of the visitor's other scans has."""
    if len(others) >= MAX_OWN_SCANS:
        raise InputError(f"{scan.name}: you can add up to {MAX_OWN_SCANS} scans")
    taken = {room.id for room in others}
    names = (f"{OWN_PREFIX}{scan.name}{f' ({copy})' * (copy > 1)}" for copy in range(1, MAX_OWN_SCANS + 1))
    return Room(next(name for name in names if name not in taken), scan=scan, private=True)


def unexpired(rooms: Sequence[Room]) -> tuple[Room, ...]:
    return tuple(room for room in rooms if room.scan and room.scan.exists())
