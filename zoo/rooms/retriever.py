"""The one room retriever: the demo, the command line, Python callers and evaluation all rank through it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice
from indexing.rooms.gallery import RoomGallery, open_rooms
from indexing.rooms.room import Room
from zoo.model import load_model
from zoo.registry import find_record, kind_of
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.model import RoomModel, as_room_model

VISITOR_INDEXES = 8  # galleries with someone's own rooms added that are kept ready


@dataclass(frozen=True, slots=True)
class RoomHit:
    id: str
    score: float
    matched: tuple[int, ...] = ()  # ids of the room's objects that matched the dialogue
    matched_labels: tuple[str, ...] = ()  # their labels, in the same order


def default_room_model(gallery: RoomGallery) -> str:
    """The best bundled model that can rank every room of this gallery."""
    return "relations.objects" if all(room.objects or not room.scan for room in gallery) else "ideal.views"


class RoomRetriever:
    """A model and the rooms it has indexed. It holds nothing about a dialogue, so one serves every visitor."""

    def __init__(self, model: RoomModel, rooms: Iterable[Room], *, beside: "RoomRetriever | None" = None) -> None:
        self.model = model
        entries = [*(beside._entries if beside else ()), *_encode(model, list(rooms), alone=beside is None)]
        if not entries:
            raise InputError("none of the rooms could be read")
        self._entries: list[tuple[Room, Any]] = entries
        self.rooms = [room for room, _ in entries]
        self.ids = [room.id for room in self.rooms]
        if len(set(self.ids)) < len(self.ids):
            raise InputError(f"two rooms are called {next(i for i in self.ids if self.ids.count(i) > 1)}")
        self.index = model.build_index([encoded for _, encoded in entries])
        self._extended = lru_cache(VISITOR_INDEXES)(lambda extra: RoomRetriever(model, extra, beside=self))

    def with_rooms(self, extra: Sequence[Room]) -> "RoomRetriever":
        """A retriever over these rooms as well. This one is unchanged, so nobody else sees them."""
        return self._extended(tuple(extra)) if extra else self

    def scores(self, dialogue: Dialogue | str) -> np.ndarray:
        """One score for each of `ids`."""
        return self.model.score(_as_dialogue(dialogue), self.index)

    def rank(self, dialogue: Dialogue | str, k: int = 10) -> list[RoomHit]:
        """The best k rooms. Ties keep the gallery's order."""
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        scores = self.scores(dialogue)
        rows = np.argsort(-scores, kind="stable")[:k].tolist()
        hits = []
        for row, matched in zip(
            rows, self.model.matched_objects(_as_dialogue(dialogue), self.index, rows), strict=True
        ):
            labels = {item.id: item.label for item in self.rooms[row].objects}
            hits.append(RoomHit(self.ids[row], float(scores[row]), matched, tuple(labels[i] for i in matched)))
        return hits

    def ask(self, dialogue: Dialogue | str) -> Question | None:
        """The next question, or None from a model that asks none."""
        return self.model.ask(_as_dialogue(dialogue), self.index)

    def converse(self, text: str, answers: Iterable[str] = ()) -> Dialogue:
        """The dialogue in which each answer replies to the question that the model asks at that point."""
        dialogue = Dialogue(text)
        for answer in answers:
            dialogue = dialogue.reply(answer, self.ask(dialogue))
        return dialogue


def open_retrievers(source: str, models: Sequence[str] | None, device: str | None = None) -> dict[str, RoomRetriever]:
    """Index the rooms at `source` for each model named, or for the best bundled one."""
    records = {name: find_record(name) for name in models or ()}
    for name, record in records.items():
        if kind_of(record) == "images":
            raise InputError(f"{name} ranks images, not rooms")
    gallery = open_rooms(source)
    records = records or {(name := default_room_model(gallery)): find_record(name)}
    return {name: RoomRetriever(as_room_model(load_model(record, device)), gallery) for name, record in records.items()}


def _as_dialogue(dialogue: Dialogue | str) -> Dialogue:
    return Dialogue(dialogue) if isinstance(dialogue, str) else dialogue


def _encode(model: RoomModel, rooms: list[Room], alone: bool) -> list[tuple[Room, Any]]:
    if model.needs_labels:
        bare = [room.id for room in rooms if not room.objects]
        if alone and len(bare) == len(rooms):
            raise InputError("this model needs rooms with labelled objects; for scans use views.siglip2 or ideal.views")
        for room_id in bare:
            notice(f"skipped {room_id}: it has no labelled objects, which this model needs")
        rooms = [room for room in rooms if room.objects]
    return [
        (room, encoded) for room, encoded in zip(rooms, model.encode_rooms(rooms), strict=True) if encoded is not None
    ]
