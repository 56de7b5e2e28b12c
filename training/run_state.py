"""What a run keeps on disk so that it can resume exactly after a kill."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from indexing.cache import atomic_path
from indexing.errors import InputError, check_version, first_line

FORMAT = 1
STATE = "resume.pt"


@dataclass
class RunState:
    settings: dict[str, Any]
    files: str = ""  # a digest of the paths that `settings` shortens
    examples: int = 0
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
            torch.save({"format": FORMAT, **vars(self)}, file)

    @staticmethod
    def open(folder: Path, settings: dict[str, Any], files: str) -> "RunState":
        """The unfinished run in `folder`, or a new one."""
        if not (folder / STATE).exists():
            return RunState(settings, files)
        try:
            stored = torch.load(folder / STATE, map_location="cpu", weights_only=True)
        except Exception as error:  # the archive reader and the unpickler each have several
            raise InputError(f"{folder / STATE} is damaged; delete it to start again: {first_line(error)}") from error
        check_version(folder / STATE, stored.pop("format", None), FORMAT)
        check_same_run(folder, stored, settings, files)
        return RunState(**stored)


def check_same_run(folder: Path, stored: Mapping[str, Any], now: dict[str, Any], files: str) -> None:
    before = stored.get("settings", {})
    for key in sorted(before.keys() | now.keys()):
        if before.get(key) != now.get(key):
            raise InputError(
                f"{folder} holds a run with {key} = {before.get(key)}, not {now.get(key)}: choose another --out"
            )
    if stored.get("files", files) != files:
        raise InputError(f"{folder} holds a run on files of the same names in other folders: choose another --out")
