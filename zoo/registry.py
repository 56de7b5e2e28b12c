"""The zoo: every method's architectures, and the records of bundled, authors' and users' models."""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import zoo.methods
from indexing.assets import ASSETS
from indexing.errors import InputError
from zoo.checkpoint import CONFIG, read_record
from zoo.records import Kind, Method, ModelRecord

DEFAULT_IMAGE_MODEL = "combiner-spn.siglip2"


@cache
def _methods() -> list[Method]:
    """Ours, then those that installed packages offer under the entry point `rzoo.methods`."""
    from importlib.metadata import entry_points

    folders = [module.name for module in pkgutil.iter_modules(zoo.methods.__path__) if module.ispkg]
    ours = [importlib.import_module(f"zoo.methods.{folder}").METHOD for folder in folders]
    return ours + [entry.load() for entry in entry_points(group="rzoo.methods")]


def register(method: Method) -> None:
    """Add a method from outside the package to this process."""
    taken = {name for known in _methods() for name in known.architectures} | records().keys()
    if clashes := taken & {*method.architectures, *(record.name for record in method.records)}:
        raise InputError(f"the zoo already has {min(clashes)}")
    _methods().append(method)
    records.cache_clear()


@cache
def records() -> dict[str, ModelRecord]:
    """By name, bundled models first."""
    bundled = [replace(read_record(path.parent), shelf="bundled") for path in (ASSETS / "models").glob(f"*/{CONFIG}")]
    listed = bundled + [record for method in _methods() for record in method.records]
    listed.sort(key=lambda record: (record.shelf != "bundled", kind_of(record), record.name))
    return {record.name: record for record in listed}


def method_of(record: ModelRecord) -> Method:
    for method in _methods():
        if record.architecture in method.architectures:
            return method
    raise InputError(f"{record.name} has the architecture {record.architecture!r}, which is not installed")


def kind_of(record: ModelRecord) -> Kind:
    return method_of(record).kind


def find_record(model: str | Path) -> ModelRecord:
    """The record for a zoo name, a checkpoint's path or an hf:// address."""
    name = str(model)
    if name in records():
        return records()[name]
    if name.startswith("hf://") or Path(name).expanduser().exists():
        path = locate_weights(name)
        return read_record(path) if (path / CONFIG).exists() else _authors_record(name, path)
    from difflib import get_close_matches

    guess = "".join(f" (did you mean {close}?)" for close in get_close_matches(name, records(), n=1))
    raise InputError(f"no model or checkpoint {name!r}{guess}; `rzoo models` lists the zoo")


def locate_weights(weights: str) -> Path:
    """The local checkpoint folder or authors' file behind a path or an hf:// address."""
    if weights.startswith("hf://"):
        from zoo.hub_weights import download_weights

        path = download_weights(weights)
    else:
        path = Path(weights).expanduser()
    ours = path.suffix in (".json", ".safetensors") and (path.parent / CONFIG).exists()
    return path.parent if ours else path


def _authors_record(name: str, path: Path) -> ModelRecord:
    from zoo.authors import recognise

    return replace(recognise(path), name=name, weights=str(path))
