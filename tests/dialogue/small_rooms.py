"""Rooms that differ in one fact each, and small data sets in their authors' layouts."""

import csv
import json
from dataclasses import asdict

from indexing.rooms.room import Room, RoomObject

RED, BLUE, GREY, BROWN = (180, 45, 40), (55, 95, 170), (150, 150, 150), (125, 85, 55)
THINGS = ("piano", "toilet", "bed", "couch", "stove", "bathtub", "desk", "bookshelf", "printer", "treadmill")


def box(label, x=0.0, y=0.0, z=0.0, size=(0.6, 0.6, 0.8), rgb=GREY):
    return label, (x, y, z + size[2] / 2), size, rgb


def room(name, *boxes, **fields):
    shell = [
        box("floor", size=(5, 5, 0.05), z=-0.05),
        box("wall", y=2.5, size=(5, 0.1, 2.5), rgb=(225, 222, 215)),
        box("wall", x=2.5, size=(0.1, 5, 2.5), rgb=(225, 222, 215)),
    ]
    return Room(name, tuple(RoomObject(n, *each) for n, each in enumerate([*boxes, *shell])), **fields)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_rooms(path, rooms):
    fields = ("id", "label", "center", "size", "rgb")
    rows = [
        {"scene_id": each.id, "objects": [{key: asdict(item)[key] for key in fields} for item in each.objects]}
        | ({"split": each.split} if each.split else {})
        for each in rooms
    ]
    return write_lines(path, rows)


def scene(split, number):
    return f"scene{number + 100 * (split == 'val'):04}_00"


def descriptions(split):
    """Twelve a room, of rising length. Each names the one thing that tells its room apart."""
    return [
        (scene(split, number), f"there is a {thing} next to the door{' here' * n}.")
        for number, thing in enumerate(THINGS)
        for n in range(12)
    ]


def write_datasets(root):
    rooms = [
        room(scene(split, number), box(thing, rgb=RED), box("door", x=0.8, size=(0.1, 0.9, 2)), split=split)
        for split in ("train", "val")
        for number, thing in enumerate(THINGS)
    ]
    write_rooms(root / "objects.jsonl", rooms)
    for split in ("train", "val"):
        records = [{"scene_id": key, "description": text} for key, text in descriptions(split)]
        (root / f"3D_Text_Retrv_{split}_final_sorted.json").write_text(json.dumps(records))
        records = [row | {"object_id": "0", "token": row["description"].split()} for row in records]
        (root / f"ScanRefer_filtered_{split}.json").write_text(json.dumps(records))
        (root / f"ScanRefer_filtered_{split}.txt").write_text("\n".join(scene(split, n) for n in range(len(THINGS))))
    both = [(key, text, split == "train") for split in ("train", "val") for key, text in descriptions(split)]
    tables = {
        "nr3d.csv": [("scan_id", "utterance", "is_train"), *both],
        "sr3d_test.csv": [("scan_id", "utterance"), *descriptions("val")],
    }
    for name, rows in tables.items():
        with (root / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return root
