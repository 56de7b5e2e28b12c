"""What this machine knows of a model beyond its record: whether it is here, its size, and its measured speed."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from indexing.assets import ASSETS
from indexing.errors import InputError
from indexing.hub import HubAddress, downloaded
from indexing.tables import read_json
from zoo.checkpoint import CONFIG, WEIGHTS
from zoo.records import BACKBONE_FILES, ModelRecord

SPEED_FILE = ASSETS / "speed.json"  # written by benchmarks/model_speed.py
# What a model consists of in a checkpoint's folder, which may also hold a run's logs.
CHECKPOINT_PATTERNS = (WEIGHTS, "knowledge/*")


@dataclass(frozen=True)
class Facts:
    downloaded: bool
    weights_bytes: int | None  # None until they are downloaded
    backbone_bytes: int | None  # of a pretrained backbone, which models share
    speed: dict[str, Any] | None


def facts_of(record: ModelRecord) -> Facts:
    """Asks only the disk."""
    weights, backbone = _weights_files(record.weights), _backbone_files(record.backbone)
    speeds = _speeds()
    timed = speeds["models"].get(record.name) if record.shelf == "bundled" else None
    speed = timed and timed | {"hardware": speeds["hardware"], "command": speeds["command"]}
    return Facts(weights is not None and backbone is not None, _size(weights), _size(backbone), speed)


def _weights_files(weights: str | None) -> list[Path] | None:
    if not weights:
        return []
    if not weights.startswith("hf://"):
        path = Path(weights).expanduser()
        if (path / CONFIG).exists():
            return [file for pattern in CHECKPOINT_PATTERNS for file in path.glob(pattern)]
        return [path, *path.rglob("*")] if path.exists() else None
    address = HubAddress.parse(weights)
    if not (folder := downloaded(address, address.patterns)):
        return None
    names = {file: file.relative_to(folder).as_posix() for file in folder.rglob("*")}
    patterns = address.patterns or ["*"]
    return [file for file, name in names.items() if any(fnmatchcase(name, pattern) for pattern in patterns)] or None


def _backbone_files(backbone: object) -> list[Path] | None:
    """A backbone that is described rather than named is part of the weights; open_clip keeps its own downloads."""
    if not isinstance(backbone, str) or backbone.startswith("open_clip:"):
        return []
    if (local := Path(backbone).expanduser()).is_dir():
        return list(local.iterdir())
    try:
        address = HubAddress.parse(f"hf://{backbone.removeprefix('hf://')}")
    except InputError:
        return None
    # The room models take only a few of a backbone's files.
    folder = downloaded(address, BACKBONE_FILES) or downloaded(address, ["model.safetensors"])
    return list(folder.iterdir()) if folder else None


def _size(files: Iterable[Path] | None) -> int | None:
    return None if files is None else sum(file.stat().st_size for file in files if file.is_file())


@cache
def _speeds() -> dict[str, Any]:
    return read_json(SPEED_FILE) if SPEED_FILE.exists() else {"models": {}}
