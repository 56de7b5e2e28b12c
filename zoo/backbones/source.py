"""From a backbone's name to its network and tokenizer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from indexing.digests import digest_of
from indexing.errors import InputError
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer
from zoo.backbones.files import backbone_folder, folder_identity
from zoo.backbones.transformers_clip import TEXT_LENGTHS, TransformersClip, model_type, transformers_tokenizer
from zoo.backbones.transformers_other import TransformersOther, other_tokenizer


@dataclass(frozen=True)
class Source:
    network: Callable[[], DualEncoder]
    tokenizer: Callable[[], Tokenizer]
    identity: str  # changes when the files behind the name do


def find_source(name: str | Mapping[str, Any]) -> Source:
    """`name` is a Hub name or a folder in either library's layout, `open_clip:ARCHITECTURE/TAG`, or the arguments
    of `open_clip.CLIP`."""
    if not isinstance(name, str):
        return _open_clip(name, None, digest_of(name))
    if name.startswith("open_clip:"):
        architecture, _, tag = name.removeprefix("open_clip:").partition("/")
        return _open_clip(architecture, tag, name)
    folder = backbone_folder(name)
    identity = folder_identity(folder)
    kind = model_type(folder)
    # Of a repository in both layouts, open_clip's is the one that never needs the repository's own code.
    if (folder / "open_clip_config.json").exists() and (not kind or any(folder.glob("open_clip_*model.*"))):
        return _open_clip(f"local-dir:{folder}", None, identity)
    if not kind:
        raise InputError(f"{name} is no backbone: it has neither transformers' config.json nor open_clip_config.json")
    if kind in TEXT_LENGTHS:
        return Source(lambda: TransformersClip(folder), lambda: transformers_tokenizer(folder), identity)
    return Source(lambda: TransformersOther(folder), lambda: other_tokenizer(folder), identity)


def _open_clip(name: str | Mapping[str, Any], tag: str | None, identity: str) -> Source:
    from zoo.backbones.open_clip_model import open_clip_network, open_clip_tokenizer

    return Source(lambda: open_clip_network(name, tag), lambda: open_clip_tokenizer(name), identity)
