"""Authors' checkpoints: recognised by their keys, and loaded strictly.

A method that reads such files lists their `LAYOUTS` in the module `authors` of its folder.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import zoo.methods
from indexing.errors import InputError, first_line
from zoo.checkpoint import CONFIG
from zoo.compute import Compute
from zoo.model import ZooModel, build_model
from zoo.records import ModelRecord
from zoo.release import Release, State

__all__ = ["Layout", "Release", "load_authors_model", "recognise"]


@dataclass(frozen=True)
class Layout:
    """One way in which authors saved an architecture."""

    architecture: str
    matches: Callable[[Release], bool]
    describe: Callable[[Release], ModelRecord]  # with the backbone and the settings that build it
    state: Callable[[Release, Any], State]  # its tensors, under the keys of the built model's `own_state`
    after_load: Callable[[Release, Any], None] = lambda release, model: None


def recognise(path: Path) -> ModelRecord:
    layout, release = _find_layout(path)
    with _reading(layout, release):
        return replace(layout.describe(release), weights=str(path), shelf="authors")


def load_authors_model(record: ModelRecord, path: Path, compute: Compute) -> ZooModel:
    """The record says what the model is called; the file says how it is built."""
    layout, release = _find_layout(path)
    with _reading(layout, release):
        found = layout.describe(release)
        if found.architecture != record.architecture:
            raise InputError(f"{record.name} needs a {record.architecture} checkpoint")
        model = build_model(replace(record, backbone=found.backbone, config=found.config), compute)
        state = layout.state(release, model)
    model.load_own_state(state, source=release.path)
    layout.after_load(release, model)
    return model


@cache
def _layouts() -> list[Layout]:
    folders = (module.name for module in pkgutil.iter_modules(zoo.methods.__path__) if module.ispkg)
    names = (f"zoo.methods.{folder}.authors" for folder in folders)
    return [layout for name in names if find_spec(name) for layout in importlib.import_module(name).LAYOUTS]


def _find_layout(path: Path) -> tuple[Layout, Release]:
    release = Release(path)
    for layout in _layouts():
        if layout.matches(release):
            return layout, release
    if not path.is_dir():
        keys = ", ".join(map(str, list(release.content)[:5])) if isinstance(release.content, dict) else ""
        known = ", ".join(dict.fromkeys(layout.architecture for layout in _layouts()))
        raise InputError(f"{path} is no checkpoint of {known}" + (f": its keys start with {keys}" if keys else ""))
    files = [found.path for found in release.checkpoints()]
    if files == [path / "resume.pt"]:
        raise InputError(f"{path} is an unfinished run: repeat its `rzoo train` command")
    if not files:
        raise InputError(f"{path} holds neither a {CONFIG} nor an authors' .pt file")
    if len(files) > 1:
        raise InputError(f"{path} holds several checkpoints: name one of {', '.join(file.name for file in files[:6])}")
    return _find_layout(files[0])


@contextmanager
def _reading(layout: Layout, release: Release) -> Iterator[None]:
    """Sizes come from tensors and a config.json that may be missing or misshapen in any way."""
    lead = f"{release.path} looks like {layout.architecture}, but"
    try:
        yield
    except KeyError as error:
        raise InputError(f"{lead} lacks {error.args[0]}") from error
    except InputError as error:
        raise InputError(f"{release.path}: {error}") from error
    except (ValueError, TypeError, IndexError, AssertionError, ZeroDivisionError) as error:
        raise InputError(f"{lead} its sizes do not fit: {first_line(error)}") from error
