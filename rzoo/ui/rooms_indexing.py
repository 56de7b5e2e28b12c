"""One model's index of a gallery of rooms. It is built in the background, and can be searched meanwhile."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from indexing.errors import InputError, first_line
from indexing.progress import notice
from indexing.rooms.room import Room
from zoo.methods.views.model import ViewsModel
from zoo.rooms.model import RoomModel
from zoo.rooms.retriever import RoomRetriever

_PATIENCE_SECONDS = 3  # stored vectors are read within this, and the visitor never sees part of a gallery
_RETRY_SECONDS = 30
_LARGEST_STEP = 128


class RoomIndexing:
    """Models that share `drawing` take turns, so that the second finds the vectors that the first has stored."""

    def __init__(self, load: Callable[[], RoomModel], rooms: Sequence[Room], drawing: threading.Lock) -> None:
        self.done, self.total = 0, len(rooms)
        self._retriever: RoomRetriever | None = None
        self._failure, self._failed_at = "", 0.0
        self._usable = threading.Event()
        threading.Thread(target=self._run, args=(load, rooms, drawing), daemon=True).start()

    def retriever(self) -> RoomRetriever:
        """Over the rooms that are indexed by now. It waits for the first of them."""
        self._usable.wait()
        if self._failure or self._retriever is None:
            raise InputError(self._failure)
        return self._retriever

    def worth_retrying(self) -> bool:
        return bool(self._failure) and time.monotonic() - self._failed_at > _RETRY_SECONDS

    def _run(self, load: Callable[[], RoomModel], rooms: Sequence[Room], drawing: threading.Lock) -> None:
        try:
            if isinstance(model := load(), ViewsModel) and not model.has_shipped(rooms):
                self._index_in_steps(model, rooms, drawing)
            else:
                self._retriever, self.done = RoomRetriever(model, rooms), self.total
        except Exception as error:  # one model's failure must leave the others working
            self._failure, self._failed_at, self.done = first_line(error), time.monotonic(), self.total
            notice(f"Rooms could not be indexed: {self._failure}")
        self._usable.set()

    def _index_in_steps(self, model: RoomModel, rooms: Sequence[Room], drawing: threading.Lock) -> None:
        started, step = time.monotonic(), 1
        while batch := rooms[self.done : self.done + step]:
            before = time.monotonic()
            with drawing, suppress(InputError):  # the first rooms may all be unreadable; notices name them
                self._retriever = RoomRetriever(model, batch, beside=self._retriever)
            self.done += len(batch)
            step = min(4 * step, _LARGEST_STEP) if time.monotonic() - before < 1 else max(1, self.done // 20)
            if self._retriever and time.monotonic() - started > _PATIENCE_SECONDS:
                self._usable.set()
        if self._retriever is None:
            raise InputError("none of the rooms could be read")
