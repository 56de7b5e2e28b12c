"""Time one query through each bundled model, and write the figures that the Zoo tab shows.

Every query is new to the model, so no cache answers it. The figure is the median.
"""

import argparse
from collections.abc import Callable

from harness import median_ms
from PIL import Image

from indexing import openmoji
from indexing.cache import write_json
from indexing.rooms.gallery import open_rooms
from zoo.facts import SPEED_FILE
from zoo.model import load_model
from zoo.registry import kind_of, records
from zoo.retriever import Query, Retriever
from zoo.rooms.retriever import RoomRetriever

REPEATS = 9
COLOURS = ("red", "blue", "green", "brown", "white", "black", "grey", "yellow", "pink", "orange")


def image_query(name: str, number: int) -> tuple[Callable[[int], object], str]:
    gallery = openmoji.open_openmoji()
    retriever = Retriever(load_model(name, "cpu"), gallery)
    uploads = [Image.open(gallery.locate(100 * number + turn)).rotate(5) for turn in range(REPEATS + 1)]
    return (
        lambda turn: retriever.search([Query(uploads[turn], f"make {number + 2} of them {COLOURS[turn]}")]),
        f"an uploaded picture and a text, among {len(gallery):,} pictures",
    )


def room_query(name: str, number: int) -> tuple[Callable[[int], object], str]:
    retriever = RoomRetriever(load_model(name, "cpu"), open_rooms())
    return (
        lambda turn: retriever.rank(f"{number + 2} {COLOURS[turn]} chairs stand by the window, next to a table"),
        f"a description, among {len(retriever.ids)} rooms",
    )


def query_ms(search: Callable[[int], object]) -> float:
    search(REPEATS)  # loads the runtimes
    return float(f"{median_ms(search, range(REPEATS)):.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hardware", required=True, help="This machine in words, to be shown with the figures.")
    hardware, speeds = parser.parse_args().hardware, {}
    for number, record in enumerate(record for record in records().values() if record.shelf == "bundled"):
        search, query = (image_query if kind_of(record) == "images" else room_query)(record.name, number)
        speeds[record.name] = {"query_ms": query_ms(search), "query": query}
        print(f"{record.name:24} {speeds[record.name]['query_ms']:6g} ms  {query}", flush=True)
    results = {"command": "python benchmarks/model_speed.py", "hardware": hardware, "models": speeds}
    write_json(SPEED_FILE, results, indent=2)


if __name__ == "__main__":
    main()
