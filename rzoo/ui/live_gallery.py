"""A gallery that is fetched and indexed in the background, and can be searched meanwhile."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from indexing.errors import InputError, first_line
from indexing.gallery import Gallery
from indexing.index import Index, index_so_far
from indexing.progress import listener, notice
from indexing.sources import open_gallery
from zoo.composed import ComposedModel
from zoo.retriever import Retriever

_PATIENCE_SECONDS = 3  # a cached gallery is ready within this, and the visitor never sees a progress bar
_SNAPSHOT_SECONDS = 2
_RETRY_SECONDS = 30


class NotReady(InputError):
    """Nothing of the gallery can be searched yet."""


class _Job[Result]:
    """Work in a thread that does not hold up the program's exit."""

    def __init__(self, work: Callable[[], Result], gallery: "LiveGallery") -> None:
        self.future: Future[Result] = Future()
        self.started = self.ended = time.monotonic()
        threading.Thread(target=self._run, args=(work, gallery), daemon=True).start()

    def _run(self, work: Callable[[], Result], gallery: "LiveGallery") -> None:
        listener.set(lambda *state: setattr(gallery, "progress", state))
        try:
            self.future.set_result(work())
        except Exception as error:  # one gallery's failure must leave the others working
            self.ended = time.monotonic()
            notice(message := f"The gallery {gallery.name} is unavailable: {first_line(error)}")
            self.future.set_exception(InputError(message))

    def ready(self) -> bool:
        wait([self.future], max(0.0, self.started + _PATIENCE_SECONDS - time.monotonic()))
        return self.future.done()

    def worth_retrying(self) -> bool:
        return self.future.done() and bool(self.future.exception()) and time.monotonic() - self.ended > _RETRY_SECONDS


class LiveGallery:
    def __init__(self, name: str, source: str) -> None:
        self.name, self._source = name, source
        self.progress: tuple[str, int, int] = (f"Opening {name}", 0, 0)
        self._jobs: dict[str, _Job] = {}
        self._snapshots: dict[str, tuple[float, Index | None]] = {}
        self._lock = threading.Lock()

    def gallery(self) -> Gallery:
        job = self._job("open", lambda: open_gallery(self._source))
        if not job.ready():
            raise NotReady(f"The gallery {self.name} is being opened; try again in a moment")
        return job.future.result()

    def retriever(self, model: ComposedModel) -> tuple[Retriever, bool]:
        """A retriever over what is indexed by now, and whether that is everything."""
        gallery, encoder = self.gallery(), model.gallery_encoder
        job = self._job(encoder.fingerprint, lambda: Retriever(model, gallery).prepare())
        if job.ready():
            job.future.result()
            self._snapshots.pop(encoder.fingerprint, None)
            return Retriever(model, gallery), True
        taken, index = self._snapshots.get(encoder.fingerprint, (0.0, None))
        if index is None or time.monotonic() - taken > _SNAPSHOT_SECONDS:
            index = index_so_far(gallery, encoder)
            self._snapshots[encoder.fingerprint] = time.monotonic(), index
        if index is None:
            raise NotReady(f"The gallery {self.name} is being indexed; try again in a moment")
        return Retriever(model, gallery, index), False

    def _job[Result](self, key: str, work: Callable[[], Result]) -> _Job[Result]:
        with self._lock:
            if key not in self._jobs or self._jobs[key].worth_retrying():
                self._jobs[key] = _Job(work, self)
            return self._jobs[key]
