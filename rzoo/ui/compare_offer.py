"""The benchmarks that a host offers in the Compare tab. Visitors choose among them by name."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from indexing.errors import InputError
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
