"""Pic2Word's file: the mapper, usually beside a copy of the frozen CLIP."""

from typing import Any

from zoo.authors import Layout
from zoo.backbones.openai_layout import clip_arguments, clip_state
from zoo.methods.pic2word import PAPER, PAPER_BACKBONE
from zoo.records import ModelRecord
from zoo.release import Release, State, renamed

MAPPER, IMAGE_STACK, _CLIP = "state_dict_img2text", "state_dict_retrieval_fuse", "state_dict"


def backbone_of(release: Release) -> str | dict[str, Any]:
    """The file's own CLIP, or the stock one if it has none."""
    clip = release.section(_CLIP)
    return clip_arguments(clip, release.sizes) if clip else PAPER_BACKBONE


def backbone_state(release: Release) -> State:
    return clip_state(release.section(_CLIP))


def middle_of(release: Release) -> int:
    return len(release.section(MAPPER)["layers.0.0.weight"])


def _matches(release: Release) -> bool:
    return bool(release.section(MAPPER)) and not release.section(IMAGE_STACK)


def _describe(release: Release) -> ModelRecord:
    summary, config = "Pic2Word, from an authors' file.", {"middle": middle_of(release)}
    return ModelRecord("pic2word", "pic2word", summary, backbone_of(release), config, papers=(PAPER,))


def _state(release: Release, _: object) -> State:
    return backbone_state(release) | renamed(release.section(MAPPER), {"^": "mapper."})


LAYOUTS = (Layout("pic2word", _matches, _describe, _state),)
