"""Descriptions of rooms, read from the files as their authors publish them."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexing.errors import InputError
from indexing.rooms.gallery import open_rooms
from indexing.rooms.room import Room
from indexing.tables import read_json, read_json_lines, read_table, read_text
from zoo.datasets import ROOM_DATASETS
from zoo.rooms.token_rooms import is_token_file, read_token_rooms

QUERIES_PER_ROOM = 10

# For each source, its files in order of preference. ReferIt3D calls ScanNet's val scenes "test".
_FILES = {
    "scanrefer": ("ScanRefer_filtered_{split}.json", "ScanRefer_filtered_{split}_sample.json"),
    "nr3d": ("nr3d.csv", "nr3d_{referit}.csv"),
    "sr3d": ("sr3d.csv", "sr3d_{referit}.csv", "sr3d_{referit}_sample.csv"),
    "scenedepict": ("3D_Text_Retrv_{split}_final_sorted.json", "*[Dd]epict*{split}*.json"),
    "phrases": ("{split}_object_phrases.json",),
    "sqa3d": ("v1_situations_{split}_scannetv2.json",),
    "3dllm": ("3d_llm_scene_description_{split}.json",),
}


@dataclass(frozen=True, slots=True)
class Description:
    room: str
    text: str
    source: str
    target: int | None = None  # the id of the object described, where known
    tokens: int = 0  # its length as the data set counts it
    memory: str = ""  # what the simulated user knows, in the IDeal authors' files


def find_file(root: Path, patterns: Iterable[str]) -> Path | None:
    """The first file that matches, in `root` or one folder down."""
    found = (path for pattern in patterns for prefix in ("", "*/") for path in sorted(root.glob(prefix + pattern)))
    return next(found, None)


def has_descriptions(source: str, root: Path, split: str) -> bool:
    return find_file(root, _patterns(source, split)) is not None


def read_descriptions(source: str, root: Path, split: str) -> list[Description]:
    """`root` is a folder or the file itself. The split `dev` is the development part of `train`."""
    if split == "all":
        both = [*read_descriptions(source, root, "train"), *read_descriptions(source, root, "val")]
        return (
            both[: len(both) // 2] if both[: len(both) // 2] == both[len(both) // 2 :] else both
        )  # a file of one split
    if split not in ("train", "dev", "val", "test"):
        raise InputError(f"{source} has no split {split!r}: choose train, dev, val or all")
    official = "train" if split in ("train", "dev") else "val"
    path = root if root.is_file() else find_file(root, _patterns(source, official))
    if path is None:
        raise InputError(f"{root} has no {' or '.join(_patterns(source, official))}")
    rows = _read_referit(path, source, official) if path.suffix.lower() == ".csv" else read_records(path, source)
    descriptions = [row for row in rows if split != "dev" or is_development(row.room)]
    if not descriptions:
        raise InputError(f"{path} has no descriptions for the split {split}")
    return descriptions


def find_rooms(root: Path, source: str | Path | None = None) -> dict[str, Room]:
    """The rooms that descriptions refer to: `source`, else objects.jsonl or ScanNet's scans in or beside `root`."""
    folder = (root.parent if root.is_file() else root).resolve()
    source = source or find_file(folder, ["objects.jsonl"]) or find_file(folder.parent, ["objects.jsonl"])
    source = source or find_file(folder, ["scans"])
    if source is None:
        raise InputError(f"no objects.jsonl or scans folder in or beside {root}: name the rooms with --rooms")
    if is_token_file(Path(source)):
        return {room.id: room for room in read_token_rooms(Path(source), folder)}
    return {_scene_id(room.id): room for room in open_rooms(source)}


def place_of(scene_id: str) -> str:
    """Rescans of one physical room share this."""
    return re.sub(r"^(scene\d{4})_\d\d$", r"\1", scene_id)


def is_development(scene_id: str) -> bool:
    """A fixed fifth of the training rooms, rescans together, on which settings are chosen."""
    return zlib.crc32(place_of(scene_id).encode()) % 5 == 0


def by_room(descriptions: Iterable[Description]) -> dict[str, list[Description]]:
    grouped = defaultdict(list)
    for description in descriptions:
        grouped[description.room].append(description)
    return dict(sorted(grouped.items()))


def longest(descriptions: list[Description], count: int = QUERIES_PER_ROOM) -> list[Description]:
    """One room's queries, padded by repeating the last, as in IDeal's code. Ties go by text, not by file order."""
    chosen = sorted(descriptions, key=lambda description: (-description.tokens, description.text))[:count]
    return chosen + chosen[-1:] * (count - len(chosen))


def read_records(path: Path, source: str) -> Iterator[Description]:
    """A JSON list, or JSON Lines, of records with `scene_id` and text."""
    records: Any = [row for _, row in read_json_lines(path)] if path.suffix == ".jsonl" else read_json(path)
    records = records.get("situations") if isinstance(records, dict) else records
    if not isinstance(records, list):
        raise InputError(f"{path} is not a JSON list of descriptions")
    for number, record in enumerate(records, 1):
        keys = ("description", "situation", "captions", "answers")
        texts = next((record[key] for key in keys if key in record), None) if isinstance(record, dict) else None
        texts = texts if isinstance(texts, list) else [texts]
        if not all(isinstance(text, str) for text in texts) or "scene_id" not in record:
            raise InputError(f"{path}, record {number}: expected `scene_id` and `description`")
        target = _integer(record.get("object_id", record.get("obj_id")))
        for text in texts:
            if not text.strip() and source in ROOM_DATASETS:
                raise InputError(f"{path}, record {number}: the description is empty")
            tokens = len(record.get("token") or text.split())
            yield Description(str(record["scene_id"]), text, source, target, tokens, str(record.get("memory", "")))


def _read_referit(path: Path, source: str, split: str) -> Iterator[Description]:
    required = {"scan_id": ("scan_id", "scene_id"), "utterance": ("utterance", "description")}
    table = read_table(path, required, {"target_id": ("target_id",), "is_train": ("is_train",)})
    val_scenes = None
    if "is_train" not in table.columns and path.stem.lower() == source:  # the official file, of every split
        listing = find_file(path.parent, ["scannetv2_val.txt"]) or find_file(path.parent.parent, ["scannetv2_val.txt"])
        if listing is None:
            raise InputError(f"{path} does not say which rows are val: put ScanNet's scannetv2_val.txt beside it")
        val_scenes = set(read_text(listing).split())
    for row, line in zip(table.rows, table.lines, strict=True):
        flag = row.get("is_train", str(split == "train")).lower()
        if flag not in ("true", "false", "1", "0") or not row["utterance"] or not row["scan_id"]:
            raise InputError(f"{path}, line {line}: expected a scan_id, an utterance, and is_train True or False")
        training = row["scan_id"] not in val_scenes if val_scenes else flag in ("true", "1")
        if training == (split == "train"):
            text = row["utterance"]
            yield Description(row["scan_id"], text, source, _integer(row.get("target_id")), len(text.split()))


def _patterns(source: str, split: str) -> list[str]:
    if source not in _FILES:
        raise InputError(f"no room data set {source!r}: choose from {', '.join(_FILES)}")
    return [name.format(split=split, referit="test" if split == "val" else split) for name in _FILES[source]]


def _scene_id(room_id: str) -> str:
    """A scan's path, such as scene0011_00.npz, stands for its scene."""
    found = re.search(r"scene\d{4}_\d\d", room_id)
    return found.group() if found else room_id


def _integer(value: object) -> int | None:
    return int(float(str(value))) if re.fullmatch(r"\d+(\.0*)?", str(value)) else None
