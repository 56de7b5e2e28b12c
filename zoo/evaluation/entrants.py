"""What is scored: a live model, or files that hold someone's rankings or features."""

import json
import os.path
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import indexing
import zoo
from indexing.digests import digest_of, file_digests
from indexing.errors import InputError
from zoo.checkpoint import CONFIG
from zoo.records import ModelRecord
from zoo.registry import find_record, locate_weights, method_of, records

_WEIGHTS_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".safetensors", ".tar")
_CODE_SUFFIXES = (".py", ".toml", ".txt")


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str  # in tables and figures
    record: ModelRecord | None = None
    files: tuple[Path, ...] = ()
    device: str | None = None
    exact: bool | None = None  # by default, full precision for authors' models and the fast runtime for others
    options: Mapping[str, Any] = field(default_factory=dict)  # for the model's `compose`
    partial: bool = False  # whether files may lack queries or images
    max_bytes: int | None = None  # of a file of features, unpacked
    loader: Callable[[], Any] | None = None  # of the record's model on the fast runtime, if the caller keeps one
    in_memory: Any = None  # a model that the caller loaded, and may have changed since
    _loaded: list[Any] = field(default_factory=list)  # shared with renamed copies
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_exact(self) -> bool:
        if self.exact is not None or self.record is None:
            return bool(self.exact)
        weights = self.record.weights
        return self.record.shelf == "authors" or bool(weights and not (locate_weights(weights) / CONFIG).exists())

    @property
    def model(self) -> Any:
        if self.in_memory is not None:
            return self.in_memory
        if self.loader and not self.is_exact:
            return self.loader()
        from zoo.model import load_model

        with self._lock:
            if not self._loaded and self.record:
                self._loaded.append(load_model(self.record, self.device, self.is_exact))
        return self._loaded[0]

    def fingerprint(self) -> str | None:
        """Of all that a live model's answers depend on: weights, settings and code. None if that cannot be known."""
        if (record := self.record) is None or self.in_memory is not None:
            return None
        if not method_of(record).architectures[record.architecture].startswith("zoo.methods."):
            return None  # a method from outside may read any code or file
        places = [locate_weights(record.weights)] if record.weights else []
        named = [value for value in (record.backbone, *self.options.values()) if isinstance(value, str | Path)]
        places += [Path(value) for value in named if os.path.exists(value)]  # noqa: PTH110 (Path raises on long texts)
        places += [place / "knowledge" for place in places]  # of KEDs
        settings = record.architecture, record.backbone, record.config, self.is_exact, self.options
        return digest_of(repr(settings), contents(places), _our_code())


def open_entrants(models: Any, **settings: Any) -> dict[str, Entrant]:
    """Keyed as given. Each is a model's name, path or address, a file, `LABEL=` before either, or a loaded model."""
    if isinstance(models, Mapping):
        return {label: replace(_entrant(model, settings), name=label) for label, model in models.items()}
    entrants: dict[str, Entrant] = {}
    for model in models if isinstance(models, Sequence) and not isinstance(models, str) else [models]:
        key = str(model) if isinstance(model, str | Path) else model.record.name
        label, _, rest = key.partition("=")
        labelled = label and rest and not _files(key) and not Path(key).exists() and not key.startswith("hf://")
        if (key := label if labelled else key) in entrants:
            raise InputError(f"{key} is given twice")
        entrants[key] = replace(_entrant(rest, settings), name=label) if labelled else _entrant(model, settings)
    names = [entrant.name for entrant in entrants.values()]
    return {key: replace(e, name=key) if names.count(e.name) > 1 else e for key, e in entrants.items()}


def parse_options(settings: Sequence[str]) -> dict[str, Any]:
    """Each is NAME=VALUE, where a value is JSON or else text."""
    options = {}
    for name, equals, value in (setting.partition("=") for setting in settings):
        if not equals:
            raise InputError("write an option as NAME=VALUE")
        try:
            options[name] = json.loads(value)
        except ValueError:
            options[name] = value
    return options


def _entrant(model: Any, settings: dict[str, Any]) -> Entrant:
    if not isinstance(model, str | Path):
        return Entrant(model.record.name, model.record, in_memory=model, **settings)
    if (name := str(model)) not in records() and (files := _files(name)):
        return Entrant(files[0].stem, files=files, **settings)
    return Entrant(name if name in records() else Path(name).name or name, find_record(name), **settings)


def _files(name: str) -> tuple[Path, ...]:
    """CIRR's two submission files are joined by a plus."""
    for parts in ([name], name.split("+")):
        paths = tuple(Path(part).expanduser() for part in parts)
        if all(path.is_file() and path.suffix not in _WEIGHTS_SUFFIXES and path.name != CONFIG for path in paths):
            return paths
    return ()


def contents(places: Sequence[Path]) -> list[str]:
    """The digests of files, and of those directly in folders: below them, a run keeps logs and resumable states."""
    inside = [sorted(place.iterdir()) if place.is_dir() else [place] for place in places]
    paths = [path for found in inside for path in found if path.is_file()]
    return [str(content) for content in file_digests(paths, f"rankings of {places[:2]}")]


@cache
def _our_code() -> list[str]:
    """So that another release, or a researcher's edit, ranks again."""
    packages = [Path(package.__path__[0]) for package in (zoo, indexing)]
    return contents(sorted(path for folder in packages for path in folder.rglob("*") if path.suffix in _CODE_SUFFIXES))
