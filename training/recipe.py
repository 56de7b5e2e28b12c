"""Recipes: named, typed settings and the function that trains with them."""

import importlib
import json
import pkgutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, TypeAdapter, ValidationError

import training
from indexing.errors import InputError

_Beta = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What the loop reads. A recipe subclasses it with its own fields; the user can override any of them."""

    data: Path | None = None
    out: Path | None = None  # the run's folder, which ends up a checkpoint; runs/<recipe> by default
    name: str = ""  # the model's name; <architecture>.<folder name> by default
    epochs: PositiveInt = 10
    max_steps: PositiveInt | None = None
    batch_size: PositiveInt = 256  # over all processes
    lr: NonNegativeFloat = 1e-4
    betas: tuple[_Beta, _Beta] = (0.9, 0.999)
    eps: NonNegativeFloat = 1e-8
    weight_decay: NonNegativeFloat = 0.01
    decay_biases: bool = True
    schedule: Literal["constant", "cosine", "one-cycle", "step"] = "constant"
    warmup_steps: NonNegativeInt = 0
    decay_epoch: int = 10  # where the step schedule divides the rate by ten
    clip_norm: PositiveFloat | None = None
    seed: NonNegativeInt = 42
    precision: Literal["auto", "no", "fp16", "bf16"] = "auto"  # auto: mixed on a GPU, full on a CPU
    device: str | None = None
    tracker: str | None = None  # tensorboard, wandb or any other that accelerate knows
    save_seconds: NonNegativeFloat = 10  # between the states that a killed run resumes from, within an epoch
    half: bool = False  # store the weights in fp16

    def as_json(self) -> dict[str, Any]:
        return TypeAdapter(type(self)).dump_python(self, mode="json")


@dataclass(frozen=True)
class Recipe:
    summary: str
    settings: Settings
    run: Callable[[Any], object] = field(repr=False)  # takes the settings, and calls training.loop.train


def recipes() -> dict[str, Recipe]:
    """Those in the RECIPES of each training/<area>/recipes.py."""
    areas = (f"training.{area.name}.recipes" for area in pkgutil.iter_modules(training.__path__) if area.ispkg)
    return {
        name: recipe
        for area in areas
        if find_spec(area)
        for name, recipe in importlib.import_module(area).RECIPES.items()
    }


def configure(name: str, overrides: Mapping[str, Any]) -> tuple[Recipe, Settings]:
    """A recipe and its settings, with overrides given as values or as the text of a command line."""
    known = recipes()
    if name not in known:
        raise InputError(f"no recipe {name!r}{_guess(name, known)}; `rzoo train` lists them")
    recipe = known[name]
    values, adapter = asdict(recipe.settings) | {"out": Path("runs", name)}, TypeAdapter(type(recipe.settings))
    for key, value in overrides.items():
        if key not in values:
            raise InputError(f"{name} has no setting {key!r}{_guess(key, values)}; add --show to list them")
        checked = _checked(adapter, values, key, value)
        values[key] = checked.expanduser() if isinstance(checked, Path) else checked
    return recipe, adapter.validate_python(values)


def _checked(adapter: TypeAdapter, values: dict[str, Any], key: str, value: Any) -> Any:
    """The first reading of a value that its field accepts: `0.9,0.98` is a pair, and `none` is nothing."""
    readings = [value]
    if isinstance(value, str):
        readings = [None, value] if value.lower() in ("none", "null") else [value, value.split(",")]
        with suppress(ValueError):
            readings.insert(0 if value.startswith(("{", "[")) else len(readings), json.loads(value))
    causes = []
    for reading in readings:
        try:
            return getattr(adapter.validate_python(values | {key: reading}), key)
        except ValidationError as error:
            causes.append(error.errors()[0]["msg"])
    raise InputError(f"{key} cannot be {value!r}: {causes[0]}")


def _guess(name: str, known: Mapping[str, object]) -> str:
    return "".join(f" (did you mean {close}?)" for close in get_close_matches(name, list(known), n=1))
