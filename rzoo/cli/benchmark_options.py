"""The arguments that `rzoo eval` and `rzoo compare` share: a benchmark, its protocol and the models."""

import inspect
import shlex
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rzoo.cli.options import DeviceOption
from zoo.datasets import BUILT_IN, IMAGE_DATASETS, ROOM_DATASETS

if TYPE_CHECKING:
    from zoo.evaluation.benchmark import Benchmark
    from zoo.evaluation.entrants import Entrant

_MODEL_HELP = "A zoo name, a checkpoint, hf://OWNER/NAME, or a file of rankings or features; LABEL=M names it. Repeats."


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description)


@dataclass(frozen=True)
class BenchmarkArguments:
    dataset: Annotated[str, typer.Argument(help=", ".join(IMAGE_DATASETS + ROOM_DATASETS))] = BUILT_IN
    root: Annotated[Path | None, typer.Argument(help="Its folder; for csv, the table. openmoji needs none.")] = None
    split: Annotated[str, _option("S", "The split to score.")] = "val"
    model: Annotated[list[str] | None, typer.Option("--model", metavar="M", help=_MODEL_HELP)] = None
    partial: Annotated[bool, typer.Option("--partial", help="Accept files that lack queries or images.")] = False
    exact: Annotated[
        bool | None, typer.Option("--exact/--fast", help="Full precision. [default: for authors' models]")
    ] = None
    option: Annotated[list[str] | None, _option("NAME=VALUE", "A setting of the model's query side.")] = None
    device: DeviceOption = None
    # From here on: the protocol.
    reference: Annotated[str | None, _option("kept|removed", "[default: kept for FashionIQ, Shoes; see docs]")] = None
    gallery: Annotated[str | None, _option("original|val", "val: only the images that the triplets name.")] = None
    captions: Annotated[str | None, _option("joined|reversed", "reversed: as Pic2Word and KEDs join them.")] = None
    images: Annotated[Path | None, _option("FOLDER", "csv: the gallery. [default: the table's images]")] = None
    rooms: Annotated[Path | None, _option("SOURCE", "Rooms: the gallery. [default: found near ROOT]")] = None
    answers: Annotated[str | None, _option("KIND", "Rooms: none, descriptions, simulated, coarse or fine.")] = None
    rounds: Annotated[int | None, _option("N", "Rooms: how many answers. [default: 5]")] = None
    corrupt: Annotated[bool | None, typer.Option("--corrupt", help="Rooms: damage the texts.")] = None
    control: Annotated[str | None, _option("NAME", "Rooms: a control experiment.")] = None
    language_model: Annotated[str | None, _option("NAME", "Rooms: asks, answers and summarises.")] = None
    prompts: Annotated[Path | None, _option("PATH", "Rooms: the language model's prompts.")] = None
    memory: Annotated[Path | None, _option("FILE", "Rooms: what the simulated user knows.")] = None
    seed: Annotated[int | None, _option("N", "Rooms: of the answers. [default: 0]")] = None

    @property
    def protocol(self) -> dict[str, Any]:
        names = [field.name for field in fields(self)]
        return {name: value for name in names[names.index("reference") :] if (value := getattr(self, name)) is not None}

    def open(self, default_models: Callable[["Benchmark"], list[str]]) -> tuple["Benchmark", dict[str, "Entrant"]]:
        from zoo.evaluation.benchmark import open_benchmark
        from zoo.evaluation.entrants import open_entrants, parse_options

        options = parse_options(self.option or ())
        benchmark = open_benchmark(self.dataset, self.root, self.split, **self.protocol)
        settings = {"device": self.device, "exact": self.exact, "partial": self.partial, "options": options}
        return benchmark, open_entrants(self.model or default_models(benchmark), **settings)

    def as_description(self) -> str:
        """The same, as `rzoo demo --benchmark` takes it."""
        settings = {"split": self.split, "partial": self.partial, "exact": self.exact, **self.protocol}
        words = [f"{name}={value}" for name, value in settings.items() if value is not None]
        words += [f"model={model}" for model in self.model or ()] + [f"option={one}" for one in self.option or ()]
        return shlex.join([self.dataset, *([str(self.root)] if self.root else []), *words])


def takes_benchmark_arguments(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of BenchmarkArguments in place of the command's first parameter."""
    shared = inspect.signature(BenchmarkArguments).parameters
    parameters = [*shared.values(), *list(inspect.signature(command).parameters.values())[1:]]

    @wraps(command)
    def expanded(**given: Any) -> None:
        command(BenchmarkArguments(**{name: given.pop(name) for name in shared}), **given)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
