"""Time to index one large scan, and a turn of the models of views at 1,000 and 4,000 rooms.

python benchmarks/room_scans.py [--points 1000000]
"""

import argparse
from pathlib import Path

import numpy as np
import trimesh
from harness import median_ms, scratch_folder, seconds

from indexing.rooms.furniture.furnish import furnish
from indexing.rooms.gallery import open_rooms
from zoo.model import load_model
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.model import RoomModel, as_room_model
from zoo.rooms.retriever import RoomRetriever


def write_scan(path: Path, points: int) -> Path:
    """A generated flat with fresh noise, so that no earlier run's vectors apply."""
    mesh = furnish(next(room for room in open_rooms() if room.scene_type == "Studio")).see_through()
    xyz, chosen = mesh.sample(points)
    xyz += np.random.default_rng().normal(0, 0.004, xyz.shape)
    rgb = mesh.colours[chosen].astype(np.uint8)
    if path.suffix == ".xyz":
        np.savetxt(path, np.c_[xyz, rgb], "%.4f %.4f %.4f %d %d %d")
    elif path.suffix == ".npz":
        np.savez_compressed(path, xyz=xyz.astype(np.float32), rgb=rgb)
    else:
        trimesh.PointCloud(xyz, rgb).export(path)
    return path


def turn_ms(model: RoomModel, rooms: int, words: list[str]) -> float:
    """Ranking after a new answer that names one new thing, and choosing the next question."""
    built_in = model.encode_rooms(open_rooms().rooms)
    index = model.build_index([built_in[row % len(built_in)] for row in range(rooms)])

    def turn(dialogue: Dialogue) -> None:
        model.score(dialogue, index)
        model.ask(dialogue, index)

    turn(start := Dialogue("there is a couch by the window"))
    return median_ms(turn, [start.reply(f"a {word} lamp is on the table") for word in words])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1_000_000)
    points = parser.parse_args().points
    models = [as_room_model(load_model(name)) for name in ("views.siglip2", "ideal.views")]
    with scratch_folder() as folder:
        RoomRetriever(models[0], open_rooms(write_scan(folder / "warm-up.ply", 5000)))
        for name in ("scan.ply", "scan.glb", "scan.npz", "scan.xyz"):
            gallery = open_rooms(write_scan(folder / name, points))
            print(f"{points:,} points, {name}: {seconds(RoomRetriever, models[0], gallery):.1f} s to index")
    for model, shade in zip(models, ("light", "dark"), strict=True):
        for rooms, colours in ((1000, "red blue green pink black"), (4000, "white brown grey yellow orange")):
            words = [f"{shade} {colour}" for colour in colours.split()]  # no text's vector is remembered
            print(f"{model.record.name}, {rooms:,} rooms: {turn_ms(model, rooms, words):.0f} ms a turn")


if __name__ == "__main__":
    main()
