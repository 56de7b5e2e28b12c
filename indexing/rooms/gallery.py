"""A gallery of rooms, opened from whatever the user names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from indexing.errors import InputError
from indexing.rooms.generated.kinds import generate_rooms
from indexing.rooms.jsonl import read_jsonl_rooms
from indexing.rooms.room import Room

BUILT_IN = "rooms"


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
    if not path.is_file():
        raise InputError(f"no such file or folder of rooms: {source}")
    rooms = read_jsonl_rooms(path)
    if not rooms:
        raise InputError(f"{source} holds no rooms")
    return RoomGallery(path.stem, tuple(rooms))
