"""KEDs' release: two stream files of one layout, told apart only by their names, and two database files."""

from pathlib import Path

import numpy as np
import torch

from indexing.errors import InputError
from indexing.progress import notice
from zoo.authors import Layout
from zoo.methods.keds import PAPER
from zoo.methods.keds.knowledge import KnowledgeBase
from zoo.methods.keds.model import STREAMS, Keds
from zoo.methods.pic2word.authors import IMAGE_STACK, MAPPER, backbone_of, backbone_state, middle_of
from zoo.records import ModelRecord
from zoo.release import Release, State, count_layers, renamed

_STREAM_FILES = {f"{stream}_stream.pt": stream for stream in STREAMS}
_DATABASES = ("cc_image_databases.pt", "cc_text_databases.pt")
_PARTS = {MAPPER: "mapper", IMAGE_STACK: "image_stack", "state_dict_text_condition": "caption_stack"}


def _find(release: Release, name: str) -> Path | None:
    """In the release's folder or one just below it."""
    return next((path for pattern in (name, f"*/{name}") for path in sorted(release.folder.glob(pattern))), None)


def _streams(release: Release) -> dict[str, Release]:
    """A file of another name, such as a trainer's `epoch_13.pt`, is a model of one stream."""
    if not release.path.is_dir() and release.path.name not in _STREAM_FILES:
        return {STREAMS[0]: release}
    return {stream: Release(path) for name, stream in _STREAM_FILES.items() if (path := _find(release, name))}


def _matches(release: Release) -> bool:
    return bool(_streams(release) if release.path.is_dir() else release.section(IMAGE_STACK))


def _databases(release: Release) -> list[Path]:
    found = {name: _find(release, name) for name in _DATABASES}
    if absent := [name for name, path in found.items() if not path]:
        raise InputError(f"KEDs needs its database in the same folder, which has no {absent[0]}")
    return [path for path in found.values() if path]


def _describe(release: Release) -> ModelRecord:
    _databases(release)  # a release without them is refused before it is offered
    streams, sizes = _streams(release), release.sizes
    first = next(iter(streams.values()))
    stack, heads = first.section(IMAGE_STACK), sizes.get("heads", 8)
    config = {
        "streams": list(streams),
        "middle": middle_of(first),
        "layers": count_layers(stack, "cross_layers."),
        "heads": heads,
        "head_width": len(stack["cross_layers.0.to_q.weight"]) // heads,
        "neighbours": sizes.get("top_k", 16),
    }
    return ModelRecord("keds", "keds", "KEDs, from the authors' files.", backbone_of(first), config, papers=(PAPER,))


def _state(release: Release, _: object) -> State:
    streams = _streams(release)
    if len(streams) < len(STREAMS):
        notice(f"{release.path} has one stream, so there is nothing to mix: KEDs needs {' and '.join(_STREAM_FILES)}")
    state = backbone_state(next(iter(streams.values())))
    for stream, file in streams.items():
        for key, part in _PARTS.items():
            state |= renamed(file.section(key), {"^": f"streams.{stream}.{part}."})
    return state


def _matrix(path: Path) -> np.ndarray:
    """Still memory-mapped: rows are normalised as they are read."""
    rows = Release(path).content
    if not isinstance(rows, torch.Tensor) or rows.ndim != 2 or not rows.is_floating_point() or not len(rows):
        raise InputError(f"{path} is no database: expected one matrix of features")
    return (rows.float() if rows.dtype == torch.bfloat16 else rows).detach().numpy()


def _use_database(release: Release, model: Keds) -> None:
    images, texts = map(_matrix, _databases(release))
    if images.shape != texts.shape:
        raise InputError(f"the two database files in {release.folder} differ in shape: {images.shape}, {texts.shape}")
    model.use(KnowledgeBase(images, texts))


LAYOUTS = (Layout("keds", _matches, _describe, _state, _use_database),)
