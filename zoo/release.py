"""A file or folder as a paper's authors saved it, read without running any code that it may hold."""

import pickle
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from indexing.errors import InputError, first_line
from indexing.tables import read_json

State = dict[str, torch.Tensor]

SIZES = "config.json"
_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin")
_WRAPPERS = re.compile(r"^(?:module\.|_orig_mod\.)+")  # left by several GPUs and by torch.compile
_SCALAR = np.float64().__reduce__()[0]
# A learning rate or a best score is often a NumPy scalar. NumPy 1 pickled the same function under another name.
_ALLOWED: list[Any] = [_SCALAR, (_SCALAR, "numpy.core.multiarray.scalar"), np.dtype, np.dtypes.Float64DType]


@dataclass(frozen=True)
class Release:
    path: Path

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def content(self) -> Any:
        """What the file holds, memory-mapped where its format allows. A folder holds nothing of its own."""
        return {} if self.path.is_dir() else _unpickle(self.path)

    @cached_property
    def sizes(self) -> Mapping[str, Any]:
        """What shapes cannot tell, such as head counts, from a config.json beside the weights."""
        sizes = read_json(self.folder / SIZES) if (self.folder / SIZES).is_file() else {}
        return sizes if isinstance(sizes, dict) else {}

    def section(self, key: str, prefix: str = "") -> State:
        """The tensors under a top-level key whose names start with `prefix`, without it."""
        found = self.content.get(key) if isinstance(self.content, dict) else None
        entries = found.items() if isinstance(found, dict) else ()
        tensors = {_WRAPPERS.sub("", str(name)): value for name, value in entries if isinstance(value, torch.Tensor)}
        return under(tensors, prefix)

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def beside(self, name: str) -> "Release":
        if not self.has(name):
            raise InputError(f"{self.folder} has no {name}, which belongs with {self.path.name}")
        return Release(self.folder / name)

    def checkpoints(self) -> list["Release"]:
        """The files in the folder that are named like PyTorch checkpoints."""
        files = sorted(file for file in self.folder.iterdir() if file.suffix.lower() in _SUFFIXES)
        return [Release(file) for file in files if file.is_file() and not file.name.startswith(".")]

    def holding(self, key: str) -> list["Release"]:
        """Those of `checkpoints` that can be read and have this top-level key."""
        found = []
        for release in self.checkpoints():
            with suppress(InputError):
                found += [release] if release.section(key) else []
        return found


def under(state: State, prefix: str) -> State:
    return {key.removeprefix(prefix): tensor for key, tensor in state.items() if key.startswith(prefix)}


def renamed(state: State, renames: Mapping[str, str | None]) -> State:
    """Apply each pattern to every key, in order; None drops the key. Unknown keys stay, for a strict load to name."""
    for pattern, replacement in renames.items():
        if replacement is None:
            state = {key: tensor for key, tensor in state.items() if not re.search(pattern, key)}
        else:
            state = {re.sub(pattern, replacement, key): tensor for key, tensor in state.items()}
    return state


def count_layers(state: State, prefix: str) -> int:
    return len({key.partition(".")[0] for key in under(state, prefix)})


def count_heads(width: int, part: str) -> int:
    """No tensor's shape gives it. The released networks have heads 64 wide, but for EVA's ViT-g."""
    if width % 64:
        raise InputError(f"cannot tell how many heads its {part} has: state its sizes in a {SIZES} beside it")
    return 16 if width == 1408 else width // 64


def _unpickle(path: Path) -> Any:
    try:
        with torch.serialization.safe_globals(_ALLOWED):
            return torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except Exception as error:  # the archive reader and the unpickler each have several
        raise InputError(f"cannot read {path}: {_cause(path, error)}") from error


def _cause(path: Path, error: Exception) -> str:
    """PyTorch's own messages suggest unrestricted pickle, which is never the answer here."""
    if isinstance(error, pickle.UnpicklingError) and (refused := re.search(r"GLOBAL (\S+)", str(error))):
        return f"it holds a pickled {refused[1]}, and only tensors and plain values are loaded"
    if isinstance(error, OSError) and not path.is_file():
        return first_line(error)
    with path.open("rb") as file:
        start = file.read(64).lstrip().lower()
    if start.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not the weights: run `git lfs pull`"
    if start.startswith((b"<!doctype", b"<html")):
        return "it is a web page, not the weights: download it again"
    if start.startswith(b"pk") and not zipfile.is_zipfile(path):
        return "it is cut short or damaged: download it again"
    if "_use_new_zipfile_serialization" in str(error) and start.startswith(b"\x80"):
        return "it has the format of PyTorch 1.5, which cannot be loaded safely: save it again with a newer PyTorch"
    if "TorchScript" in str(error):
        return "it is a TorchScript program, and only tensors and plain values are loaded"
    return "it is an archive: unpack it first" if start.startswith(b"pk") else "it is not a PyTorch checkpoint"
