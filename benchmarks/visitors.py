"""Many visitors at once on loopback: errors, mixed-up answers, and whether memory and disk level off.

Uploads are kept for 15 s here in place of an hour, so that a short run outlasts them.
"""

import argparse
import io
import json
import random
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import trimesh
from harness import running_demo, seconds
from PIL import Image

from indexing.cache import cache_dir
from indexing.openmoji import open_openmoji, picture

VISITORS = 16
STAGES = 8
# Each visitor's picture is unlike the others', so an answer shows whose upload it came from.
EMOJI = "1F34E 1F697 1F431 1F3E0 2602 1F3B8 1F511 1F335 1F6B2 1F355 1F40C 23F0 1F451 1F30D 1F4F7 26BD".split()  # noqa: SIM905
THINGS = ("bed", "desk", "sofa", "piano", "bathtub", "shelf", "lamp", "fridge", "chair", "plant")


class Refused(Exception):
    pass


class Visitor:
    def __init__(self, address: str, number: int) -> None:
        self.http = httpx.Client(base_url=address, timeout=300)
        self.item, self.scan, self.random = f"{EMOJI[number]}.png", f"flat-{number}.ply", random.Random(number)
        points = np.random.default_rng(number).uniform(0, (4, 5, 2.5), (5000, 3))
        self.points = trimesh.PointCloud(points).export(file_type="ply")

    def call(self, endpoint: str, *data: object) -> dict:
        event = self.http.post(f"gradio_api/call/{endpoint}", json={"data": data}).raise_for_status().json()["event_id"]
        *_, kind, answer = self.http.get(f"gradio_api/call/{endpoint}/{event}").text.strip().splitlines()
        if kind != "event: complete":
            raise Refused(answer)
        return json.loads(answer.removeprefix("data: "))[0]

    def upload(self, name: str, data: bytes) -> dict:
        (path,) = self.http.post("gradio_api/upload", files={"files": (name, data)}).raise_for_status().json()
        return {"path": path, "meta": {"_type": "gradio.FileData"}}

    def search(self, image: dict | None, text: str) -> list[str]:
        answer = self.call("search", image, text, ["sum.siglip2", "combiner-spn.siglip2"], "openmoji", 12, None)
        return [hit["id"] for hit in answer["results"]["sum.siglip2"]]

    def words(self) -> str:
        return f"{self.random.randint(2, 99)} {' by a '.join(self.random.sample(THINGS, 2))}"

    def new_picture(self) -> None:
        Image.open(picture(self.item)).rotate(self.random.uniform(-3, 3), fillcolor="white").save(
            encoded := io.BytesIO(), "JPEG", comment=str(self.random.random())
        )
        assert self.item in self.search(self.upload("photo.jpg", encoded.getvalue()), ""), "another's picture"

    def text(self) -> None:
        assert len(self.search(None, self.words())) == 12

    def dialogue(self) -> None:
        assert self.call("rooms", self.words(), None, ["relations.objects"], "rooms", 8, None, ["no"])["question"]

    def own_scan(self) -> None:
        scans = [self.upload(self.scan, self.points)]
        hits = self.call("rooms", "an empty grey room", None, ["views.siglip2"], "rooms", 200, scans, None)["results"]
        scans_seen = {hit["id"] for hit in hits["views.siglip2"] if "flat-" in hit["id"]}
        assert scans_seen <= {f"yours/{self.scan}"}, "another's scan"

    def bad_file(self) -> None:
        try:
            self.search(self.upload("notes.png", self.random.randbytes(999)), "")
        except Refused:
            return
        raise AssertionError("a bad file was accepted")

    def page(self) -> None:
        self.http.get("").raise_for_status()

    def act(self, count: int) -> list[tuple[str, float]]:
        kinds = [self.new_picture, self.text, self.dialogue, self.own_scan, self.bad_file, self.page]
        return [(kind.__name__, seconds(kind)) for kind in self.random.choices(kinds, (5, 6, 5, 1, 1, 2), k=count)]


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=2048)
    each = parser.parse_args().requests // VISITORS // STAGES
    assert all(f"{code}.png" in open_openmoji().rows for code in EMOJI)
    with running_demo(RZOO_UPLOAD_MINUTES=0.25) as (address, server), ThreadPoolExecutor(VISITORS) as pool:
        visitors, waits = [Visitor(address, number) for number in range(VISITORS)], defaultdict(list)
        for visitor in visitors:
            visitor.own_scan()
        started = time.perf_counter()
        for stage in range(1, STAGES + 1):
            for done in pool.map(lambda visitor: visitor.act(each), visitors):
                for kind, wait in done:
                    waits[kind].append(wait)
            memory, disk = server.memory_info().rss / 1e6, megabytes(cache_dir("uploads"))
            print(
                f"{stage * each * VISITORS:5} requests: {memory:.0f} MB of memory, {disk:.1f} MB of uploads", flush=True
            )
    print(f"No error and no mix-up; {STAGES * each * VISITORS / (time.perf_counter() - started):.0f} requests a second")
    print(*(f"  {kind}: median {statistics.median(times):.2f} s" for kind, times in waits.items()), sep="\n")


if __name__ == "__main__":
    main()
