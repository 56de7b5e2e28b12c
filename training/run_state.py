"""A run's folder, and what the run keeps there so that it can resume exactly after a kill."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from indexing.cache import atomic_path, cache_dir
from indexing.digests import digest_of
from indexing.errors import InputError, check_version, first_line
from training.recipe import Settings
from zoo.checkpoint import CARD, CONFIG, WEIGHTS, read_record

FORMAT = 1
STATE = "resume.pt"
# Settings that may differ when a run resumes, since the result does not depend on them.
_INCIDENTAL = ("out", "device", "tracker", "save_seconds")


@dataclass
class RunState:
    settings: dict[str, Any]
    files: str = ""  # a digest of the paths that `settings` shortens
    inputs: str = ""  # a digest of the examples and of the weights that do not learn
    step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)  # an entry an epoch: its mean loss and scores
    losses: list[float] = field(default_factory=list)  # of the epoch under way
    best_scores: dict[str, float] = field(default_factory=dict)
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    weights: dict[str, torch.Tensor] = field(default_factory=dict)
    optimiser: dict[str, Any] = field(default_factory=dict)
    scaler: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        with atomic_path(folder / STATE) as scratch, scratch.open("wb") as file:
            try:
                torch.save({"format": FORMAT, **vars(self)}, file)
            except RuntimeError as error:  # after a failed write, closing the archive fails too and hides the cause
                raise error.__context__ or error from None


@contextmanager
def open_run(folder: Path, settings: Settings) -> Iterator[RunState | None]:
    """Hold the folder for this run alone. Yield its state, new or interrupted, or None if it has finished."""
    lock = FileLock(cache_dir("runs") / f"{digest_of(str(folder.resolve()))}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {folder}: choose another --out") from None
    try:
        folder.mkdir(parents=True, exist_ok=True)  # one that cannot be made should fail before the work, not after
        for unfinished in folder.glob(".partial-*"):  # what a kill left of a write
            shutil.rmtree(unfinished, ignore_errors=True)
        yield _read(folder, _new_state(settings))
    finally:
        with suppress(OSError):
            folder.rmdir()  # if nothing was written
        lock.release()


def _new_state(settings: Settings) -> RunState:
    given = {key: value for key, value in settings.as_json().items() if key not in _INCIDENTAL}
    shown = {key: _portable(value) for key, value in given.items()}
    return RunState(shown, digest_of({key: value for key, value in given.items() if value != shown[key]}))


def _portable(value: Any) -> Any:
    """Cards get published, so they name a local file without the folders above it."""
    if isinstance(value, list):
        return [_portable(entry) for entry in value]
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith(("..", "~"))):
        return Path(value).name
    return value


def _read(folder: Path, new: RunState) -> RunState | None:
    if (folder / CONFIG).exists():
        _check_same_run(folder, read_record(folder).training, new)
        (folder / STATE).unlink(missing_ok=True)
        return None
    if not (folder / STATE).exists():
        if (folder / CARD).exists() or (folder / WEIGHTS).exists():
            raise InputError(f"{folder} holds a {CARD} or {WEIGHTS} that the run would replace: choose another --out")
        return new
    try:
        stored = torch.load(folder / STATE, map_location="cpu", weights_only=True)
        version = stored.pop("format", None)
    except Exception as error:  # the archive reader and the unpickler each have several
        raise InputError(f"{folder / STATE} is damaged; delete it to start again: {first_line(error)}") from error
    check_version(folder / STATE, version, FORMAT)
    _check_same_run(folder, stored, new)
    return RunState(**stored)


def _check_same_run(folder: Path, stored: Mapping[str, Any], new: RunState) -> None:
    if not (before := stored.get("settings")):
        raise InputError(f"{folder} holds another model: choose another --out")
    for key in sorted(before.keys() | new.settings.keys()):
        if (then := before.get(key)) != (now := new.settings.get(key)):
            raise InputError(f"{folder} holds a run with {key} = {then}, not {now}: choose another --out")
    if stored.get("files", new.files) != new.files:
        raise InputError(f"{folder} holds a run on files of the same names in other folders: choose another --out")
