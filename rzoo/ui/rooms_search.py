"""What the Rooms tab and its endpoints ask of the galleries and models. It keeps nothing about any visitor."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from indexing.errors import InputError
from indexing.rooms.gallery import RoomGallery, open_rooms
from indexing.rooms.room import Room
from rzoo.ui.offer import Offer
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.retriever import RoomHit, RoomRetriever

MAX_OWN_SCANS = 8
OWN_PREFIX = "yours/"


@dataclass(frozen=True)
class Ranking:
    model: str
    hits: list[RoomHit]
    order: list[str]  # every room that the model ranked, best first
    labels_only: bool  # the visitor has scans, and this model cannot see them

    def place(self, room_id: str) -> int | None:
        return self.order.index(room_id) + 1 if room_id in self.order else None


class RoomSearch:
    def __init__(self, offer: Offer) -> None:
        self.offer = offer
        self.galleries: dict[str, RoomGallery] = {}
        for gallery in map(open_rooms, offer.settings.rooms):
            taken = gallery.name in self.galleries
            self.galleries[f"{gallery.name} ({len(self.galleries) + 1})" if taken else gallery.name] = gallery
        self._retrievers: dict[tuple[str, str], RoomRetriever] = {}
        self._preparing: defaultdict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)

    @property
    def models(self) -> list[str]:
        return self.offer.names("objects", "views")

    def gallery(self, name: str) -> RoomGallery:
        if name not in self.galleries:
            raise InputError(f"this demo has no room gallery {name!r}, only: {', '.join(self.galleries)}")
        return self.galleries[name]

    def room(self, gallery: str, room_id: str, own: Sequence[Room] = ()) -> Room:
        if found := [room for room in own if room.id == room_id]:
            return found[0]
        if room_id not in self.gallery(gallery).positions:
            raise InputError(f"the gallery has no room {room_id!r}")
        return self.gallery(gallery)[room_id]

    def retriever(self, gallery: str, model: str, own: Sequence[Room] = ()) -> RoomRetriever:
        """With the visitor's scans, if the model can see scans."""
        rooms = self.gallery(gallery)
        if model not in self.models:
            raise InputError(f"this demo has no room model {model!r}, only: {', '.join(self.models)}")
        with self._preparing[gallery, model]:
            if (gallery, model) not in self._retrievers:
                self._retrievers[gallery, model] = RoomRetriever(self.offer.model(model), rooms)
        shared = self._retrievers[gallery, model]
        return shared if shared.model.needs_labels else shared.with_rooms(own)

    def rank(self, gallery: str, model: str, own: Sequence[Room], dialogue: Dialogue, k: int) -> Ranking:
        retriever = self.retriever(gallery, model, own)
        order = [retriever.ids[row] for row in (-retriever.scores(dialogue)).argsort(kind="stable")]
        return Ranking(model, retriever.rank(dialogue, k), order, bool(own) and retriever.model.needs_labels)

    def ask(self, gallery: str, models: Sequence[str], own: Sequence[Room], dialogue: Dialogue) -> Question | None:
        """The question of the last model that has one."""
        questions = (self.retriever(gallery, model, own).ask(dialogue) for model in reversed(models))
        return next(filter(None, questions), None)

    def matched(self, gallery: str, model: str, room: Room, dialogue: Dialogue) -> tuple[int, ...]:
        """The objects of any one room that match, by `model` or else by the one that is best at saying so."""
        for name in (model, "relations.objects") if room.objects else ():
            retriever = self.retriever(gallery, name)
            if room.id in retriever.ids:
                (found,) = retriever.model.matched_objects(dialogue, retriever.index, [retriever.ids.index(room.id)])
                if found:
                    return found
        return ()


def own_room(upload: Path, others: Sequence[Room]) -> Room:
    """An upload as a room, under an id that none of the visitor's other scans has."""
    if len(others) >= MAX_OWN_SCANS:
        raise InputError(f"{upload.name}: you can add up to {MAX_OWN_SCANS} scans")
    taken = {room.id for room in others}
    names = (f"{OWN_PREFIX}{upload.name}{f' ({copy})' * (copy > 1)}" for copy in range(1, MAX_OWN_SCANS + 1))
    return Room(next(name for name in names if name not in taken), scan=upload, private=True)
