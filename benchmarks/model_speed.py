"""Time one query through each bundled model, and write the figures that the Zoo tab shows.

Queries are drawn at random, so that no cache answers them. The figure is the median.
"""

import argparse
import random

from harness import median_ms
from PIL import Image

from indexing.cache import write_json
from indexing.openmoji import open_openmoji
from indexing.rooms.gallery import open_rooms
from zoo.facts import SPEED_FILE
from zoo.model import load_model
from zoo.registry import kind_of, records
from zoo.retriever import Query, Retriever
from zoo.rooms.retriever import RoomRetriever

REPEATS = 15
COLOURS = ("red", "blue", "green", "brown", "white", "black", "grey", "yellow", "pink", "orange")
SIZES = ("small", "large", "tall", "low", "wide", "narrow", "round", "square")
THINGS = ("chair", "table", "bed", "couch", "desk", "lamp", "cabinet", "shelf", "stool", "rug")


def something() -> str:
    return " ".join(["a", *map(random.choice, (SIZES, COLOURS, THINGS))])


def time_images(name: str) -> tuple[float, str]:
    gallery = open_openmoji()
    retriever = Retriever(load_model(name, "cpu"), gallery)
    uploads = [Image.open(gallery.locate(row)).rotate(5) for row in random.sample(range(len(gallery)), REPEATS + 1)]
    first, *queries = ([Query(upload, f"make it {something()}")] for upload in uploads)
    retriever.search(first)  # loads the runtimes
    return median_ms(retriever.search, queries), f"an uploaded picture and a text, among {len(gallery):,} pictures"


def time_rooms(name: str) -> tuple[float, str]:
    retriever = RoomRetriever(load_model(name, "cpu"), open_rooms())
    first, *texts = (f"there is {something()} next to {something()}" for _ in range(REPEATS + 1))
    retriever.rank(first)
    return median_ms(retriever.rank, texts), f"a description, among {len(retriever.ids)} rooms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hardware", required=True, help="This machine in words, to be shown with the figures.")
    hardware, speeds = parser.parse_args().hardware, {}
    for record in (record for record in records().values() if record.shelf == "bundled"):
        milliseconds, query = (time_images if kind_of(record) == "images" else time_rooms)(record.name)
        speeds[record.name] = {"query_ms": float(f"{milliseconds:.2g}"), "query": query}
        print(f"{record.name:24} {milliseconds:6.1f} ms  {query}", flush=True)
    results = {"command": "python benchmarks/model_speed.py", "hardware": hardware, "models": speeds}
    write_json(SPEED_FILE, results, indent=2)


if __name__ == "__main__":
    main()
