"""How long a turn of a dialogue takes, ranking and the next question, as the gallery grows.

python benchmarks/room_turns.py [ROOT]: with ROOT, ScanRefer's descriptions and the labelled scans near it;
without, generated rooms and template descriptions. A gallery is filled up by repeating its rooms.
"""

import sys
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random

import numpy as np
from harness import seconds

from indexing.rooms.generated.kinds import generate_rooms
from indexing.rooms.room import Room
from training.rooms.generated import describe
from zoo.datasets.rooms import by_room, find_rooms, read_descriptions
from zoo.model import load_model
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.model import as_room_model
from zoo.rooms.retriever import RoomRetriever

MODELS = ("bm25.objects", "roma.objects", "ideal.objects", "relations.objects")
SIZES = (1000, 2000, 4000)
DIALOGUES, TURNS = 10, 6


def rooms_and_texts(root: Path | None) -> tuple[list[Room], list[list[str]]]:
    if root is None:
        rooms = list(generate_rooms())
        return rooms, [[describe(room, Random(f"{room.id}/{n}")).text for n in range(TURNS)] for room in rooms]
    described = by_room(read_descriptions("scanrefer", root, "val")).values()
    return list(find_rooms(root).values()), [[row.text for row in Random(0).sample(rows, TURNS)] for rows in described]


def turn_ms(retriever: RoomRetriever, texts: list[str]) -> list[float]:
    def take_turn(dialogue: Dialogue) -> None:
        retriever.rank(dialogue)
        questions.append(retriever.ask(dialogue))

    questions: list = []
    dialogue = Dialogue(texts[0])
    times = [seconds(take_turn, dialogue)]
    for answer in texts[1:]:
        dialogue = dialogue.reply(answer, questions[-1])
        times.append(seconds(take_turn, dialogue))
    return [1000 * each for each in times]


def main() -> None:
    rooms, texts = rooms_and_texts(Path(sys.argv[1]) if sys.argv[1:] else None)
    unheard = iter(texts)  # no cache has met a turn's words before
    print("| Model |", " | ".join(f"{size:,} rooms" for size in SIZES), "|\n|---|" + "---|" * len(SIZES))
    for name in MODELS:
        model, cells = as_room_model(load_model(name)), []
        for size in SIZES:
            gallery = [replace(room, id=str(n)) for n, room in enumerate(islice(cycle(rooms), size))]
            retriever = RoomRetriever(model, gallery)
            turn_ms(retriever, ["a door"])
            times = [ms for each in islice(unheard, DIALOGUES) for ms in turn_ms(retriever, each)]
            cells.append(f"{np.median(times):.1f} / {np.percentile(times, 95):.1f}")
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)
    print("Milliseconds a turn: median / 95th percentile")


if __name__ == "__main__":
    main()
