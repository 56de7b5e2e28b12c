"""A gallery of rooms, opened from whatever the user names."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from indexing.errors import InputError
from indexing.folders import walk_files
from indexing.images import SUFFIXES as IMAGE_SUFFIXES
from indexing.progress import notice, some_names
from indexing.rooms.generated.kinds import generate_rooms
from indexing.rooms.jsonl import read_jsonl_rooms
from indexing.rooms.room import Room
from indexing.rooms.scannet import MESH_ENDING, is_scene, read_scene
from indexing.rooms.scans.formats import COMPANION_SUFFIXES, FORMAT_NAMES, MESH_SUFFIXES, SUFFIXES

BUILT_IN = "rooms"
_JSON_LINES = (".jsonl", ".ndjson")
_TEXTURES_A_MESH = 20
_EXPECTED = f"rooms are read from JSON Lines (.jsonl), ScanNet's scene folders, or scans in {FORMAT_NAMES}"


@dataclass(frozen=True, eq=False)
class RoomGallery:
    """Rooms in a fixed order, with distinct ids."""

    name: str
    rooms: tuple[Room, ...]

    def __len__(self) -> int:
        return len(self.rooms)

    def __iter__(self) -> Iterator[Room]:
        return iter(self.rooms)

    def __getitem__(self, room_id: str) -> Room:
        return self.rooms[self.positions[room_id]]

    @cached_property
    def ids(self) -> list[str]:
        return [room.id for room in self.rooms]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {room.id: position for position, room in enumerate(self.rooms)}

    @property
    def labelled(self) -> bool:
        """Whether any room has objects, which the `*.objects` models need."""
        return any(room.objects for room in self.rooms)


def open_rooms(source: str | Path = BUILT_IN) -> RoomGallery:
    """The built-in gallery, a JSON Lines file, a scan, or a folder of scans or of ScanNet scenes."""
    if source == BUILT_IN:
        return RoomGallery(BUILT_IN, generate_rooms())
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"no such file or folder of rooms: {source} (the built-in gallery is called {BUILT_IN})")
    rooms = _read_folder(path) if path.is_dir() else _read_file(path.absolute(), path.name)
    if rooms is None:
        raise InputError(f"{source}: {_EXPECTED}")
    if not rooms:
        raise InputError(f"{source} holds no rooms: {_EXPECTED}")
    if twice := [room_id for room_id, count in Counter(room.id for room in rooms).items() if count > 1]:
        raise InputError(f"{source} holds two rooms called {twice[0]}")
    return RoomGallery(path.resolve().name, tuple(rooms))


def holds_rooms(source: str | Path) -> bool:
    """Whether a source is rooms rather than pictures. A mesh outweighs the photos that may be its textures."""
    path = Path(source).expanduser()
    if source == BUILT_IN or not path.is_dir():
        return source == BUILT_IN or path.suffix.lower() in SUFFIXES or _starts_with_a_room(path)
    files = [file for _, file in walk_files(path)]
    kinds = Counter(file[file.rfind(".") :].lower() for file in files)
    scans = sum(kinds[suffix] * (_TEXTURES_A_MESH if suffix in MESH_SUFFIXES else 1) for suffix in SUFFIXES)
    scans += sum(_starts_with_a_room(Path(file)) for file in files if file.lower().endswith(_JSON_LINES))
    return scans > sum(kinds[suffix] for suffix in IMAGE_SUFFIXES) or any(file.endswith(MESH_ENDING) for file in files)


def _starts_with_a_room(path: Path) -> bool:
    """Catalogues of pictures come as JSON Lines too."""
    if path.suffix.lower() not in _JSON_LINES or not path.is_file():
        return False
    with path.open("rb") as file:
        return b'"scene_id"' in file.read(2**20)


def _read_file(path: Path, name: str) -> list[Room] | None:
    """None for a file of another kind. A scan is not opened until something is made from it."""
    if path.suffix.lower() in _JSON_LINES:
        return read_jsonl_rooms(path)
    if is_scene(path):
        return [read_scene(path)]
    return [Room(name, scan=path)] if path.suffix.lower() in SUFFIXES else None


def _read_folder(folder: Path) -> list[Room]:
    files = {name: Path(path) for name, path in walk_files(folder)}
    scenes = {(path.parent, path.name.removesuffix(MESH_ENDING)) for path in files.values() if is_scene(path)}
    textured = {path.parent for path in files.values() if path.suffix.lower() in MESH_SUFFIXES}
    buffered = {path.parent for path in files.values() if path.suffix.lower() == ".gltf"}
    rooms: list[Room] = []
    others = []
    for name, path in files.items():
        part_of_scene = (path.parent, re.split(r"\.|_vh_|_2d-", path.name)[0]) in scenes and not is_scene(path)
        owners = buffered if path.suffix.lower() == ".bin" else textured
        if part_of_scene or (path.suffix.lower() in COMPANION_SUFFIXES and not owners.isdisjoint(path.parents)):
            continue
        try:
            found = _read_file(path, name)
        except InputError as error:
            notice(f"Skipped {error}")
            continue
        if found is None:
            others.append(name)
        rooms += found or []
    if others:
        notice(f"Skipped {some_names(others)}: {_EXPECTED}")
    return rooms
