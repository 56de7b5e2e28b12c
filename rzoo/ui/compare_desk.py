"""What the Compare tab works on: the host's benchmarks and files, visitors' uploads, and comparisons made of them."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from indexing.errors import InputError
from indexing.progress import listener
from rzoo.ui.compare_notices import collected_notices
from rzoo.ui.compare_offer import OfferedBenchmark
from rzoo.ui.offer import Offer
from rzoo.ui.uploads import UPLOAD_LIFETIME_SECONDS
from zoo.evaluation.comparison import MAX_MODELS, Comparison
from zoo.evaluation.entrants import Entrant

MAX_RANKING_BYTES = 100 * 2**20
MAX_FEATURE_BYTES = 500 * 2**20  # unpacked
_UPLOAD = "upload-"
_KEPT_RANKINGS, _KEPT_COMPARISONS = 32, 16


@dataclass
class Job:
    """A comparison in the making, which visitors who ask for the same one share."""

    future: Future[Comparison] = field(init=False)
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
        self._rankings: OrderedDict[Any, Any] = OrderedDict()
        self._jobs: OrderedDict[Any, Job] = OrderedDict()
        self._lock, self._workers = threading.RLock(), ThreadPoolExecutor(2)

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

    def add_upload(self, path: Path) -> str:
        """Its key cannot be guessed, so only the visitor and those they give the link to can open it."""
        limit = MAX_FEATURE_BYTES if path.suffix.lower() == ".npz" else MAX_RANKING_BYTES
        if not path.is_file() or path.stat().st_size > limit:
            raise InputError(f"{path.name} is gone, or over the limit of {limit // 2**20} MB: use `rzoo compare`.")
        key = _UPLOAD + secrets.token_urlsafe(12)
        with self._lock:
            self._uploads[key] = Entrant(path.stem[:80], files=(path,), max_bytes=MAX_FEATURE_BYTES)
        return key

    def job(self, benchmark: str, models: Sequence[str]) -> Job:
        offered, key = self.offered(benchmark), (benchmark, *models)
        if not 2 <= len(set(models)) == len(models) <= MAX_MODELS:
            raise InputError(f"Choose two to {MAX_MODELS} models. The first is the baseline.")
        with self._lock:
            self._forget_deleted_uploads()
            entrants = [self._entrant(offered, model) for model in models]
            if (known := self._jobs.get(key)) and known.future.done() and known.future.exception():
                del self._jobs[key]

            def start() -> Job:
                job = Job()
                job.future = self._workers.submit(
                    self._compare, job, benchmark, dict(zip(models, entrants, strict=True))
                )
                return job

            return self._kept(self._jobs, key, start, _KEPT_COMPARISONS)

    def _entrant(self, offered: OfferedBenchmark, model: str) -> Entrant:
        if found := offered.entrants.get(model) or self._uploads.get(model):
            return found
        if model.startswith(_UPLOAD):
            raise InputError(f"Uploads are deleted after {UPLOAD_LIFETIME_SECONDS // 60} minutes: add the file again.")
        if model not in self.offer.records:
            raise InputError(f"This demo has no model {model[:80]!r}.")
        record, loader = self.offer.records[model], partial(self.offer.model, model)
        return self._zoo.setdefault(model, Entrant(model, record, device=self.offer.settings.device, loader=loader))

    def _compare(self, job: Job, name: str, entrants: dict[str, Entrant]) -> Comparison:
        listener.set(lambda *progress: setattr(job, "progress", progress))
        benchmark, named, rankings = self.benchmarks[name].benchmark, dict[str, Entrant](), []

        def rank(entrant: Entrant) -> Any:
            with collected_notices() as notices, self.benchmarks[name].hiding_root():
                return benchmark.rankings(entrant), notices

        for key, entrant in entrants.items():
            job.progress = f"Ranking with {entrant.name}", 0, 0
            found, notices = self._kept(self._rankings, (name, key), partial(rank, entrant), _KEPT_RANKINGS)
            rankings.append(found)
            job.notices += notices if entrant.files else []  # those of a live model name the host's folders
            label = f"{entrant.name} ({len(rankings)})" if entrant.name in named else entrant.name
            named[label] = replace(entrant, name=label)
        comparison = Comparison(benchmark, list(named.values()), rankings)
        comparison.intervals()
        return comparison

    def _kept(self, recent: OrderedDict[Any, Any], key: Hashable, make: Callable[[], Any], limit: int) -> Any:
        value = recent.get(key) or make()
        with self._lock:
            recent[key] = value
            recent.move_to_end(key)
            while len(recent) > limit:
                recent.popitem(last=False)
        return value

    def _forget_deleted_uploads(self) -> None:
        for upload in [key for key, entrant in self._uploads.items() if not entrant.files[0].exists()]:
            del self._uploads[upload]
            for recent in (self._rankings, self._jobs):
                for key in [key for key in recent if upload in key]:
                    del recent[key]
