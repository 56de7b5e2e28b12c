"""What the Rooms tab and its endpoints ask of the galleries and models. It keeps nothing about any visitor."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from indexing.errors import InputError
from indexing.rooms.gallery import RoomGallery, open_rooms
from indexing.rooms.room import Room
from rzoo.ui.offer import Offer
from rzoo.ui.rooms_indexing import RoomIndexing
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.retriever import RoomHit, RoomRetriever

BEST_AT_MATCHING = "relations.objects"


@dataclass(frozen=True)
class Ranking:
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
        self._indexes: dict[tuple[str, str], RoomIndexing] = {}
        self._starting, self._drawing = threading.Lock(), threading.Lock()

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

    def indexing(self, gallery: str, model: str) -> RoomIndexing:
        """The first call starts it."""
        rooms = self.gallery(gallery).rooms
        if model not in self.models:
            raise InputError(f"this demo has no room model {model!r}, only: {', '.join(self.models)}")
        with self._starting:
            if (gallery, model) not in self._indexes or self._indexes[gallery, model].worth_retrying():
                self._indexes[gallery, model] = RoomIndexing(partial(self.offer.model, model), rooms, self._drawing)
            return self._indexes[gallery, model]

    def progress(self, gallery: str, models: Sequence[str]) -> tuple[str, int, int] | None:
        """None once these models have indexed the whole gallery."""
        slowest = min((self.indexing(gallery, model) for model in models), key=lambda job: job.done)
        if slowest.done == slowest.total:
            return None
        return ("Indexing rooms", slowest.done, slowest.total) if slowest.done else ("Loading the models", 0, 0)

    def sees_scans(self, model: str) -> bool:
        return model in self.offer.names("views")

    def retriever(self, gallery: str, model: str, own: Sequence[Room] = ()) -> RoomRetriever:
        """With the visitor's scans, if the model can see scans."""
        return self.indexing(gallery, model).retriever().with_rooms(own if self.sees_scans(model) else ())

    def rank(self, gallery: str, model: str, own: Sequence[Room], dialogue: Dialogue, k: int) -> Ranking:
        retriever = self.retriever(gallery, model, own)
        order = [retriever.ids[row] for row in (-retriever.scores(dialogue)).argsort(kind="stable")]
        return Ranking(retriever.rank(dialogue, k), order, bool(own) and not self.sees_scans(model))

    def ask(self, gallery: str, models: Sequence[str], own: Sequence[Room], dialogue: Dialogue) -> Question | None:
        """The question of the last model that has one."""
        questions = (self.retriever(gallery, model, own).ask(dialogue) for model in reversed(models))
        return next(filter(None, questions), None)

    def matched(self, gallery: str, model: str, room: Room, dialogue: Dialogue) -> tuple[int, ...]:
        """The objects of any one room that match, by `model` or else by the one that is best at saying so."""
        for name in (model, BEST_AT_MATCHING) if room.objects else ():
            retriever = self.retriever(gallery, name)
            if room.id in retriever.ids:
                (found,) = retriever.model.matched_objects(dialogue, retriever.index, [retriever.ids.index(room.id)])
                if found:
                    return found
        return ()
