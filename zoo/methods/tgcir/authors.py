"""TG-CIR's files. SPN's stage 2 adds masks and a token learner for the text."""

import torch

from zoo.authors import Layout
from zoo.backbones.openai_layout import clip_arguments, clip_state
from zoo.methods.tgcir import TGCIR
from zoo.records import ModelRecord
from zoo.release import Release, State, count_layers, renamed, under

_CLIP = "backbone.clip."
_LEARNERS = {"attributes": "backbone.tokenlearn.tokenizers.", "text_attributes": "backbone.tokenlearn_text.tokenizers."}
_RENAMES = {
    r"^backbone\.(clip|tokenlearn|tokenlearn_text)\.": None,  # taken separately
    r"^backbone\.image_backbone\.": None,  # a second name for CLIP's image tower
    r"^(local_weight|loss_T|t_remain_map|[st]_replace_map)": None,  # the teacher's and the losses'
    r"^backbone\.fc\.": "image_fc.",
    r"^backbone\.text_fc\.": "text_fc.",
    r"^backbone\.masks\.weight": "attributes.masks",
    r"^backbone\.masks_text\.weight": "text_attributes.masks",
    r"^s_remain_map\.": "gate.",
}


def _describe(release: Release) -> ModelRecord:
    state = release.section("state_dict")
    config = {
        "global_tokens": len(state["backbone.masks.weight"]),
        "local_tokens": count_layers(state, _LEARNERS["attributes"]),
        "untied": "backbone.masks_text.weight" in state,
    }
    backbone = clip_arguments(under(state, _CLIP), release.sizes)
    return ModelRecord("tgcir", "tgcir", "TG-CIR, from an authors' file.", backbone, config, papers=(TGCIR,))


def _state(release: Release, _: object) -> State:
    saved = release.section("state_dict")
    state = renamed(saved, _RENAMES) | clip_state(under(saved, _CLIP))
    for name, prefix in _LEARNERS.items():  # a convolution for each token there, one linear layer here
        if convolutions := [f"{prefix}{token}.conv.0" for token in range(count_layers(saved, prefix))]:
            state[f"{name}.attention.weight"] = torch.stack([saved[f"{key}.weight"].flatten() for key in convolutions])
            state[f"{name}.attention.bias"] = torch.cat([saved[f"{key}.bias"] for key in convolutions])
    return state


LAYOUTS = (Layout("tgcir", lambda release: bool(release.section("state_dict", _CLIP)), _describe, _state),)
