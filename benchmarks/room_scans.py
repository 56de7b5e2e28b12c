"""Time to index one large scan, and a turn of views.siglip2 at 1,000 and 10,000 rooms.

python benchmarks/room_scans.py [--points 1000000]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from indexing.rooms.drawing.mesh import sample_triangles, triangle_areas
from indexing.rooms.furniture.furnish import furnish
from indexing.rooms.gallery import open_rooms
from zoo.methods.views.model import ViewsModel
from zoo.model import load_model
from zoo.rooms.retriever import RoomRetriever


def write_scan(path: Path, points: int) -> Path:
    """A generated flat with fresh noise, so that no earlier run's vectors apply."""
    mesh = furnish(next(room for room in open_rooms() if room.scene_type == "Studio")).see_through()
    chosen, weights = sample_triangles(triangle_areas(mesh.triangles), points)
    xyz = np.einsum("nc,ncd->nd", weights, mesh.triangles[chosen])
    xyz += np.random.default_rng().normal(0, 0.004, xyz.shape)
    rgb = mesh.colours[chosen].astype(np.uint8)
    if path.suffix == ".xyz":
        np.savetxt(path, np.c_[xyz, rgb], "%.4f %.4f %.4f %d %d %d")
    elif path.suffix == ".npz":
        np.savez_compressed(path, xyz=xyz.astype(np.float32), rgb=rgb)
    else:
        trimesh.PointCloud(xyz, rgb).export(path, **({"encoding": "ascii"} if "ascii" in path.stem else {}))
    return path


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1_000_000)
    points = parser.parse_args().points
    model = load_model("views.siglip2")
    assert isinstance(model, ViewsModel)
    with tempfile.TemporaryDirectory() as folder:
        RoomRetriever(model, open_rooms(write_scan(Path(folder, "warm-up.ply"), 5000))).rank("a blue bed")
        for name in ("binary.ply", "ascii.ply", "scan.glb", "scan.npz", "scan.xyz"):
            gallery = open_rooms(write_scan(Path(folder, name), points))
            print(f"{points:,} points, {name}: {seconds(partial(RoomRetriever, model, gallery)):.1f} s to index")

    built_in = [views for views in model.encode_rooms(open_rooms().rooms) if views]
    for count, colours in ((1000, "red blue green pink black"), (10_000, "white brown grey yellow orange")):
        index = model.build_index([built_in[row % len(built_in)] for row in range(count)])
        texts = [f"there is a {colour} couch by the window, under a {colour} picture" for colour in colours.split()]
        turn = statistics.median(seconds(partial(model.score_text, text, index)) for text in texts)
        print(f"{count:,} rooms: {turn * 1000:.0f} ms to score a new description")


if __name__ == "__main__":
    main()
