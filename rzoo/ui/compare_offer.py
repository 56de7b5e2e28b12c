"""The benchmarks that a host offers in the Compare tab. Visitors choose among them by name."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from indexing.errors import InputError
from rzoo.ui.media import thumbnail_url
from zoo.datasets import BUILT_IN, IMAGE_DATASETS, ROOM_DATASETS, checked_root
from zoo.evaluation.benchmark import Benchmark, open_benchmark
from zoo.evaluation.entrants import Entrant, open_entrants, parse_options
from zoo.records import Kind


@dataclass(eq=False)
class OfferedBenchmark:
    name: str
    open: Callable[[], Benchmark]  # called on first use
    entrants: dict[str, Entrant] = field(default_factory=dict)  # the host's files and models for it, by name
    root: Path | None = None
    urls: dict[str, str] = field(default_factory=dict)  # of the pictures that are ready; "" for one without a file

    @cached_property
    def benchmark(self) -> Benchmark:
        with self.hiding_root():
            return self.open()

    @contextmanager
    def hiding_root(self) -> Iterator[None]:
        """Visitors learn what is wrong, but not where the host keeps the files."""
        try:
            yield
        except InputError as error:
            raise InputError(str(error).replace(str(self.root), self.root.name)) if self.root else error from None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return self.benchmark.kinds

    def picture_url(self, item: str) -> str:
        """Makes its thumbnail, once. Empty for an item without a readable file."""
        if item in self.benchmark.dataset.positions and item not in self.urls:
            self.urls[item] = self._drawn(item)
        return self.urls.get(item, "")

    def _drawn(self, item: str) -> str:
        if (rooms := getattr(self.benchmark, "rooms", None)) is not None:
            from rzoo.ui.rooms_html import card_url

            return card_url(rooms[item])
        with suppress(InputError):
            if alone := self.benchmark.dataset.image(item):
                return thumbnail_url(alone, 0)
        return ""


def offered_benchmarks(descriptions: Sequence[str], device: str | None = None) -> list[OfferedBenchmark]:
    """The host's, then the built-in one."""
    offered = [_parse(description, device) for description in descriptions]
    built_in = _parse(BUILT_IN, device)
    return offered if any(one.name == built_in.name for one in offered) else [*offered, built_in]


def _parse(description: str, device: str | None) -> OfferedBenchmark:
    """`DATASET [ROOT] [split=S] [name=N] [model=M]... [OPTION=VALUE]...`, quoted as in a shell."""
    reader = shlex.shlex(description, posix=True)
    reader.whitespace_split, reader.commenters, reader.escape = True, "", ""  # a backslash is part of a Windows path
    try:
        dataset, *words = reader
    except ValueError as error:
        raise InputError(f"cannot read the benchmark {description!r}: write it as 'DATASET ROOT split=S'") from error
    if dataset.lower() not in IMAGE_DATASETS + ROOM_DATASETS:
        raise InputError(f"no data set {dataset!r}; choose from {', '.join(IMAGE_DATASETS + ROOM_DATASETS)}")
    root = None if dataset.lower() == BUILT_IN else checked_root(dataset, words.pop(0) if words else None)
    if loose := [word for word in words if "=" not in word]:
        raise InputError(f"in the benchmark {description!r}, {loose[0]!r} is not NAME=VALUE; quote a path with spaces")
    pairs = [(name.replace("-", "_"), value) for name, _, value in (word.partition("=") for word in words)]
    models = [value for name, value in pairs if name in ("model", "rankings")]
    options = {name: value for name, value in pairs if name not in ("model", "rankings", "option")}
    flags = {
        name: options.pop(name).lower() in ("true", "yes", "1") for name in ("exact", "partial") if name in options
    }
    settings = parse_options([value for name, value in pairs if name == "option"])
    entrants = open_entrants(models, device=device, options=settings, **flags)
    split, given = options.pop("split", "val"), options.pop("name", "")
    stem = root.stem if root and dataset.lower() in ("fashioniq", "csv") else dataset.lower()
    named = {entrant.name: entrant for entrant in entrants.values()}
    return OfferedBenchmark(
        given or f"{stem} {split}", lambda: open_benchmark(dataset, root, split, **options), named, root
    )
