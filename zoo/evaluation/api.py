"""Evaluate and compare in one call each."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.datasets import BUILT_IN
from zoo.datasets.dataset import Dataset
from zoo.evaluation.benchmark import open_benchmark
from zoo.evaluation.comparison import Comparison
from zoo.evaluation.entrants import open_entrants
from zoo.evaluation.metrics import Result, score

if TYPE_CHECKING:
    from zoo.model import ZooModel

# A zoo name, a checkpoint, an hf:// address, a file of rankings or features, or a loaded model.
type Model = str | Path | ZooModel
type Models = Model | Sequence[Model] | Mapping[str, Model]


def evaluate(
    models: Models,
    dataset: str | Dataset = BUILT_IN,
    root: str | Path | None = None,
    split: str = "val",
    *,
    device: str | None = None,
    exact: bool | None = None,
    partial: bool = False,
    options: Mapping[str, Any] | None = None,
    **protocol: Any,
) -> dict[str, Result]:
    """Each model's scores, keyed as it was given. The keywords are the options of `rzoo eval`."""
    entrants = open_entrants(models, device=device, exact=exact, partial=partial, options=options or {})
    benchmark = open_benchmark(dataset, root, split, **protocol)
    return {key: score(benchmark.dataset, benchmark.rankings(entrant)) for key, entrant in entrants.items()}


def compare(
    models: Models,
    dataset: str | Dataset = BUILT_IN,
    root: str | Path | None = None,
    split: str = "val",
    *,
    device: str | None = None,
    exact: bool | None = None,
    partial: bool = False,
    options: Mapping[str, Any] | None = None,
    **protocol: Any,
) -> Comparison:
    """Two to four models on one benchmark. The first is the baseline."""
    entrants = open_entrants(models, device=device, exact=exact, partial=partial, options=options or {})
    return Comparison(open_benchmark(dataset, root, split, **protocol), list(entrants.values()))
