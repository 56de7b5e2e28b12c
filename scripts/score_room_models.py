"""Scores the bundled models of labelled rooms, and writes the scores into their records and cards.

python scripts/score_room_models.py ROOT [MODEL...], where ROOT holds the descriptions and objects.jsonl.
"""

import sys
from dataclasses import replace
from pathlib import Path

from zoo.checkpoint import write_record
from zoo.evaluation.rooms import RoomOptions, evaluate_rooms
from zoo.model import load_model
from zoo.records import Scores


def _reported(protocol: str, *recalls: float) -> Scores:
    return Scores("scanrefer val", protocol, dict(zip(("R@1", "R@5", "R@10"), recalls, strict=True)))


MODELS = ("bm25.objects", "roma.objects", "ideal.objects", "relations.objects")
RUNS = (
    ("scanrefer", "", RoomOptions()),
    ("scanrefer", " --corrupt", RoomOptions(corrupt=True)),
    ("scanrefer", " --answers descriptions", RoomOptions(answers="descriptions")),
    ("scanrefer", " --answers simulated", RoomOptions(answers="simulated")),
    ("nr3d", "", RoomOptions()),
    ("nr3d", " --answers descriptions", RoomOptions(answers="descriptions")),
    ("sr3d", "", RoomOptions()),
)
_POINTS = "from DGCNN features of points, with no labels; not comparable with this model's"
REPORTED = {
    "roma.objects": (_reported(f"the query alone, {_POINTS}", 11.4, 34.8, 54.4),),
    "ideal.objects": (
        _reported(f"coarse memory, {_POINTS}", 16.0, 42.7, 59.8),
        _reported(f"fine memory, {_POINTS}", 37.8, 71.8, 86.4),
    ),
}


def main(root: str, *names: str) -> None:
    for name in names or MODELS:
        model, measured = load_model(name), []
        for dataset, flags, options in RUNS:
            found = evaluate_rooms(dataset, Path(root), "val", model, options)
            metrics = {key: round(value, 2) for key, value in found.metrics.items()}
            print(name, dataset + flags, metrics, flush=True)
            last_round = {key: value for key, value in metrics.items() if not key.startswith("round")}
            command = f"rzoo eval {dataset} ROOT --split val --model {name}{flags}"
            measured.append(Scores(f"{dataset} val", f"{found.protocol}. {found.note}", last_round, command))
        record = replace(model.record, measured=tuple(measured), reported=REPORTED.get(name, ()))
        write_record(record, Path(str(record.weights)))


if __name__ == "__main__":
    main(*sys.argv[1:])
