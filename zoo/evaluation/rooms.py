"""Text-to-room recall, round by round. The queries are each room's ten longest descriptions, as in IDeal."""

from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice, progress
from indexing.rooms.gallery import RoomGallery
from zoo.datasets.rooms import QUERIES_PER_ROOM, Description, by_room, find_rooms, longest, read_descriptions
from zoo.evaluation.corruptions import corrupt
from zoo.evaluation.rooms_answers import ANSWERS, RoomOptions, answer_source
from zoo.model import ZooModel, load_model
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.model import RoomModel, as_room_model
from zoo.rooms.retriever import RoomRetriever

__all__ = ["RoomEvaluation", "RoomOptions", "RoomQueries", "evaluate_rooms", "room_queries"]

LABELS_NOTE = "Uses ground-truth object labels: not comparable with the paper's scores, which come from points only."
TOP = 50
_WITH_DIALOGUE = {"roma": "ideal", "vse": "ideal", "views": "ideal-views"}


@dataclass(frozen=True)
class RoomQueries:
    ids: list[str]
    queries: list[str]  # corrupted, if that was asked for
    groups: list[str]  # each query's room, which is the unit to resample
    gallery: RoomGallery
    protocol: str
    sources: list[Description]
    descriptions: dict[str, list[Description]]  # all of each room's


@dataclass(frozen=True)
class RoomEvaluation(RoomQueries):
    metrics: dict[str, float]  # in per cent: the last round's, then "round N R@1" and so on
    ranks: np.ndarray  # of each query's room after the last round, from 1
    top: list[list[str]]
    answers: list[list[str]]
    dialogues: list[Dialogue]
    note: str  # to be shown beside the scores

    @property
    def gallery_size(self) -> int:
        return len(self.gallery)


def room_queries(dataset: str, root: Path, split: str, options: RoomOptions | None = None) -> RoomQueries:
    """The gallery is the described rooms. With `options.rooms`, it is those of them that are found there."""
    options = options or RoomOptions()
    described, rooms = by_room(read_descriptions(dataset, root, split)), find_rooms(root, options.rooms)
    if missing := sorted(described.keys() - rooms.keys()):
        if options.rooms is None or len(missing) == len(described):
            raise InputError(
                f"{len(missing)} of the {len(described)} described rooms are missing, such as {missing[0]}"
            )
        notice(f"{len(missing)} of the {len(described)} described rooms are not in {options.rooms}: left out")
        described = {room: rows for room, rows in described.items() if room in rooms}
    sources = [row for rows in described.values() for row in longest(rows)]
    ids = [f"{row.room}-{n % QUERIES_PER_ROOM}" for n, row in enumerate(sources)]
    texts = [
        corrupt(row.text, Random(f"{options.seed}/{key}")) if options.corrupt else row.text
        for key, row in zip(ids, sources, strict=True)
    ]
    parts = [f"{len(described)} rooms, the {QUERIES_PER_ROOM} longest descriptions of each"]
    answers = "then the user's whole memory" if options.control == "whole-memory" else ANSWERS[options.answers]
    parts += ["corrupted"] * options.corrupt + [answers.format(options.rounds)]
    parts += [f"control: {options.control}"] * bool(options.control)
    gallery = RoomGallery(f"{dataset} {split}", tuple(replace(rooms[room], id=room) for room in described))
    return RoomQueries(ids, texts, [row.room for row in sources], gallery, ", ".join(parts), sources, described)


def evaluate_rooms(
    dataset: str, root: Path, split: str, model: str | ZooModel, options: RoomOptions | None = None
) -> RoomEvaluation:
    options = options or RoomOptions()
    asked = room_queries(dataset, root, split, options)
    return _evaluate(asked, _controlled(model, options), options)


def recall(ranks: np.ndarray) -> dict[str, float]:
    scores = {f"R@{k}": 100 * float(np.mean(ranks <= k)) for k in (1, 5, 10)}
    return scores | {"Rsum": sum(scores.values())}


def _evaluate(asked: RoomQueries, model: RoomModel, options: RoomOptions) -> RoomEvaluation:
    retriever = RoomRetriever(model, asked.gallery)
    if retriever.ids != asked.gallery.ids:
        raise InputError(f"{len(asked.gallery) - len(retriever.ids)} rooms could not be indexed, so there is no score")
    source = answer_source(retriever, asked.ids, asked.queries, asked.sources, asked.descriptions, options)
    targets = np.array([asked.gallery.positions[room] for room in asked.groups])
    dialogues = [Dialogue(text) for text in asked.queries]
    rounds = 0 if source is None else 1 if options.control == "whole-memory" else options.rounds
    scores = np.empty((rounds + 1, len(dialogues), len(retriever.ids)), np.float32)
    with progress(f"Ranking with {model.record.name}", len(dialogues)) as advance:
        # A slice at a time, so that what the model remembers of earlier rounds is still there.
        for start in range(0, len(dialogues), 64):
            rows = range(start, min(start + 64, len(dialogues)))
            for number in range(rounds + 1):
                if source and number:
                    dialogues[start : rows.stop] = source(rows, dialogues[start : rows.stop])
                model.prepare(dialogues[start : rows.stop], retriever.index)
                scores[number, rows] = [retriever.scores(dialogues[row]) for row in rows]
            advance(len(rows))
    order = np.argsort(-scores, axis=2, kind="stable")
    ranks = 1 + (order == targets[:, None]).argmax(2)
    metrics = recall(ranks[-1])
    for number in range(rounds + 1 if rounds else 0):
        metrics |= {f"round {number} {name}": value for name, value in recall(ranks[number]).items()}
    return RoomEvaluation(
        **vars(asked),
        metrics=metrics,
        ranks=ranks[-1],
        top=[[retriever.ids[row] for row in best] for best in order[-1, :, :TOP].tolist()],
        answers=[[turn.answer for turn in dialogue.turns] for dialogue in dialogues],
        dialogues=dialogues,
        note=LABELS_NOTE if model.needs_labels else "",
    )


def _controlled(model: str | ZooModel, options: RoomOptions) -> RoomModel:
    """A copy, since the demo may be serving the original. IDeal's controls put a plain dual encoder under IRR."""
    loaded = as_room_model(load_model(model, options.device) if isinstance(model, str) else copy(model))
    if options.control in (None, "whole-memory"):
        return loaded
    if architecture := _WITH_DIALOGUE.get(loaded.record.architecture):
        loaded = as_room_model(load_model(replace(loaded.record, architecture=architecture), options.device))
    if options.control not in loaded.controls:
        choices = ", ".join((*loaded.controls, "whole-memory"))
        raise InputError(f"{loaded.record.name} has no control {options.control!r}: choose from {choices}")
    loaded.control = options.control
    return loaded
