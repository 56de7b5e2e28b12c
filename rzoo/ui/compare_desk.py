"""What the Compare tab works on: the host's benchmarks and files, visitors' uploads, and comparisons made of them."""

import secrets
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from indexing.errors import InputError
from indexing.progress import LOGGER, listener
from rzoo.ui.compare_notices import collected_notices
from rzoo.ui.compare_offer import OfferedBenchmark
from rzoo.ui.offer import Offer
from rzoo.ui.uploads import upload_folder
from zoo.evaluation.comparison import MAX_MODELS, Comparison
from zoo.evaluation.entrants import Entrant
from zoo.evaluation.rankings import Rankings

MAX_RANKING_BYTES = 100 * 2**20
MAX_FEATURE_BYTES = 500 * 2**20  # unpacked
_UPLOAD = "upload-"
_KEPT = 32  # rankings, and comparisons
_MAX_JOBS_AT_ONCE = 20


@dataclass
class Job:
    """A comparison in the making, which visitors who ask for the same one share."""

    future: Future[Comparison] = field(default_factory=Future)
    progress: tuple[str, int, int] = ("Opening the benchmark", 0, 0)
    notices: list[str] = field(default_factory=list)


class Desk:
    def __init__(self, offer: Offer, benchmarks: Sequence[OfferedBenchmark]) -> None:
        self.offer, self.benchmarks = offer, dict[str, OfferedBenchmark]()
        for offered in benchmarks:
            twin = f" ({len(self.benchmarks) + 1})" if offered.name in self.benchmarks else ""
            self.benchmarks[offered.name + twin] = offered
        self._zoo: dict[str, Entrant] = {}
        self._uploads: dict[str, Entrant] = {}
        self._rankings: OrderedDict[Any, tuple[Rankings, list[str]]] = OrderedDict()
        self._jobs: OrderedDict[Any, Job] = OrderedDict()
        self._ranking: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.RLock()

    def offered(self, benchmark: str) -> OfferedBenchmark:
        if benchmark not in self.benchmarks:
            raise InputError(f"This demo has no benchmark {benchmark[:80]!r}, only: {', '.join(self.benchmarks)}.")
        return self.benchmarks[benchmark]

    def choices(self, benchmark: str, uploads: Sequence[str] = ()) -> list[tuple[str, str]]:
        """Each as its label and its key."""
        offered = self.offered(benchmark)
        records = [self.offer.records[name] for name in self.offer.names(*offered.kinds)]
        zoo = {record.name: record.name + " (download)" * (record.shelf == "authors") for record in records}
        files = {key: found.name for key in uploads if (found := self._uploads.get(key))}
        return [(label, key) for key, label in (files | {name: name for name in offered.entrants} | zoo).items()]

    def opening_models(self, benchmark: str) -> tuple[str, ...]:
        """The host's own, after as many of the bundled ones as there is room for."""
        offered = self.offered(benchmark)
        own = [*offered.entrants, *(name for name in self.offer.added if name in self.offer.names(*offered.kinds))]
        if len(offered.entrants) > 1:
            return tuple(own[:MAX_MODELS])
        bundled = [name for name in offered.benchmark.default_models if name not in own and name in self.offer.records]
        return tuple([*bundled[: max(MAX_MODELS - len(own), 0)], *own][:MAX_MODELS])

    def add_upload(self, benchmark: str, path: Path) -> str:
        """Take a file that fits. Its key cannot be guessed: only the visitor, and whoever gets their link, has it."""
        if not path.resolve().is_relative_to(upload_folder()) or not path.is_file():
            raise InputError("Upload the file: this demo opens no paths.")
        limit = MAX_FEATURE_BYTES if path.suffix.lower() == ".npz" else MAX_RANKING_BYTES
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is over the limit of {limit // 2**20} MB: use `rzoo compare`.")
        key = _UPLOAD + secrets.token_urlsafe(12)
        entrant = Entrant(path.stem[:80], files=(path,), max_bytes=MAX_FEATURE_BYTES)
        self._ranked(benchmark, key, entrant)
        with self._lock:
            self._uploads[key] = entrant
        return key

    def job(self, benchmark: str, models: Sequence[str]) -> Job:
        """Each has a thread of its own, so that one visitor's slow model holds up no other visitor."""
        offered, key = self.offered(benchmark), (benchmark, *models)
        if not 2 <= len(set(models)) == len(models) <= MAX_MODELS:
            raise InputError(f"Choose two to {MAX_MODELS} models. The first is the baseline.")
        with self._lock:
            self._forget_deleted_uploads()
            entrants = {model: self._entrant(offered, model) for model in models}
            if (job := self._jobs.get(key)) is None:
                if sum(not other.future.done() for other in self._jobs.values()) >= _MAX_JOBS_AT_ONCE:
                    raise InputError("Many comparisons are being computed just now. Please try again in a minute.")
                threading.Thread(target=self._run, args=(job := Job(), benchmark, entrants), daemon=True).start()
            self._keep(self._jobs, key, job)
            if job.future.done() and job.future.exception():  # told once, then tried afresh
                del self._jobs[key]
            return job

    def _entrant(self, offered: OfferedBenchmark, model: str) -> Entrant:
        if found := offered.entrants.get(model) or self._uploads.get(model):
            return found
        if model.startswith(_UPLOAD):
            minutes = self.offer.settings.upload_minutes
            raise InputError(f"Uploads are deleted after {minutes:g} minutes: add the file again.")
        if model not in self.offer.records:
            raise InputError(f"This demo has no model {model[:80]!r}.")
        record, loader = self.offer.records[model], partial(self.offer.model, model)
        return self._zoo.setdefault(model, Entrant(model, record, device=self.offer.settings.device, loader=loader))

    def _run(self, job: Job, benchmark: str, entrants: dict[str, Entrant]) -> None:
        listener.set(lambda *progress: setattr(job, "progress", progress))
        try:
            job.future.set_result(self._compare(job, benchmark, entrants))
        except InputError as error:  # raised again for whoever waits
            job.future.set_exception(error)
        except Exception as error:  # such as a GPU out of memory: the page must stop waiting
            LOGGER.exception("Ranking %s failed", benchmark)
            job.future.set_exception(InputError(f"{job.progress[0]} failed: {type(error).__name__}."))

    def _compare(self, job: Job, benchmark: str, entrants: dict[str, Entrant]) -> Comparison:
        named, rankings = dict[str, Entrant](), []
        for key, entrant in entrants.items():
            job.progress = f"Ranking with {entrant.name}", 0, 0
            found, notices = self._ranked(benchmark, key, entrant)
            rankings.append(found)
            job.notices += notices if entrant.files else []  # those of a live model name the host's folders
            label = f"{entrant.name} ({len(rankings)})" if entrant.name in named else entrant.name
            named[label] = replace(entrant, name=label)
        comparison = Comparison(self.offered(benchmark).benchmark, list(named.values()), rankings)
        comparison.intervals()
        return comparison

    def _ranked(self, benchmark: str, model: str, entrant: Entrant) -> tuple[Rankings, list[str]]:
        """Visitors who ask at once wait for one computation. Files take much memory to read, so they take turns."""
        offered, key = self.offered(benchmark), (benchmark, model)
        if (known := self._rankings.get(key)) is None:
            with self._ranking["files" if entrant.files else key], collected_notices() as notices:
                with offered.hiding_root():
                    known = self._rankings.get(key) or (offered.benchmark.rankings(entrant), notices)
                self._keep(self._rankings, key, known)
        self._keep(self._rankings, key, known)
        return known

    def _keep(self, recent: OrderedDict[Any, Any], key: Hashable, value: Any) -> None:
        with self._lock:
            recent[key] = value
            recent.move_to_end(key)
            while len(recent) > _KEPT:
                recent.popitem(last=False)

    def _forget_deleted_uploads(self) -> None:
        for upload in [key for key, entrant in self._uploads.items() if not entrant.files[0].exists()]:
            del self._uploads[upload]
            for recent in (self._rankings, self._jobs):
                for key in [key for key in recent if upload in key]:
                    del recent[key]
