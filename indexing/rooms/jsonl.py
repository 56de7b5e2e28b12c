"""Labelled rooms as JSON Lines: one room a line, with `scene_id` and `objects`."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from indexing.errors import InputError
from indexing.rooms.room import Colour, Room, RoomObject, Vector
from indexing.tables import read_json_lines


def read_jsonl_rooms(path: Path) -> list[Room]:
    """Every room in the file. A faulty line stops the reading, with its number and its fault."""
    rooms: dict[str, Room] = {}
    for number, record in read_json_lines(path):
        try:
            room = room_from_record(record)
        except KeyError as error:
            raise InputError(f"{path}, line {number}: the field {error} is missing") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        if rooms.setdefault(room.id, room) is not room:
            raise InputError(f"{path}, line {number}: the scene_id {room.id!r} is used twice")
    return list(rooms.values())


def room_from_record(record: dict[str, Any]) -> Room:
    scene_id, entries = record["scene_id"], record["objects"]
    if not isinstance(scene_id, str | int) or scene_id == "":
        raise TypeError(f"scene_id must be a name, not {scene_id!r}")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise TypeError("objects must be a list of JSON objects with label, center and size")
    objects = tuple(_object(entry, position) for position, entry in enumerate(entries))
    if twice := [number for number, count in Counter(thing.id for thing in objects).items() if count > 1]:
        raise ValueError(f"the object id {twice[0]} is used twice")
    split, scene_type = (None if record.get(field) is None else str(record[field]) for field in ("split", "scene_type"))
    return Room(str(scene_id), objects, split=split, scene_type=scene_type)


def _object(entry: dict[str, Any], position: int) -> RoomObject:
    label, facing = entry["label"], entry.get("facing")
    if not isinstance(label, str) or not label.strip():
        raise TypeError(f"label must be a word, not {label!r}")
    size = _triple(entry, "size")
    if min(size) < 0:
        raise ValueError(f"size cannot be negative: {entry['size']!r}")
    return RoomObject(
        id=int(entry.get("id", position)),
        label=" ".join(label.lower().replace("_", " ").split()),
        center=_triple(entry, "center"),
        size=size,
        rgb=None if entry.get("rgb") is None else _colour(entry),
        facing=None if facing is None else int(facing) % 4,
    )


def _triple(entry: dict[str, Any], field: str) -> Vector:
    value = entry[field]
    if isinstance(value, list):
        try:
            x, y, z = map(float, value)
            if math.isfinite(x + y + z):
                return x, y, z
        except (TypeError, ValueError):
            pass
    raise ValueError(f"{field} must be a list of three numbers, not {value!r}")


def _colour(entry: dict[str, Any]) -> Colour:
    rgb = _triple(entry, "rgb")
    if min(rgb) < 0 or max(rgb) > 255:
        raise ValueError(f"rgb must lie between 0 and 255, not {entry['rgb']!r}")
    scale = 255 if max(rgb) <= 1 and any(isinstance(value, float) for value in entry["rgb"]) else 1
    return round(rgb[0] * scale), round(rgb[1] * scale), round(rgb[2] * scale)
