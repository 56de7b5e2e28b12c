"""SPRC's files. SPN's stage 2 adds a second Q-Former and text projection."""

import torch

from indexing.errors import InputError
from zoo.authors import Layout
from zoo.backbones.lavis_layout import VISION_RENAMES, blip_sizes
from zoo.methods.spn_paper import TARGET_PAD
from zoo.methods.sprc import SPRC
from zoo.records import ModelRecord
from zoo.release import Release, State, renamed

_STAGE_ONE = "Blip2QformerCirAlignPrompt"
_RENAMES = {
    r"^(temp|tau)$|^itm_head\.|\.cls\.|\.position_ids$": None,
    **VISION_RENAMES,
    r"^Qformer\.bert\.": "reader.",
    r"^Qformer_query\.bert\.": "query_reader.",
    r"reader\.embeddings\.LayerNorm": "reader.qformer.layernorm",
    r"reader\.encoder": "reader.qformer.encoder",
    r"attention\.self\.": "attention.attention.",
    r"^text_proj\.": "reader.text_projection.",
    r"^text_proj_q\.": "query_reader.text_projection.",
    r"^vision_proj\.": "vision_projection.",
}


def _matches(release: Release) -> bool:
    return bool(release.section(_STAGE_ONE) or release.section("state_dict", "blip_model."))


def _saved(release: Release) -> State:
    return release.section(_STAGE_ONE) or renamed(release.section("state_dict"), {r"^blip_model\.": ""})


def _describe(release: Release) -> ModelRecord:
    state = _saved(release)
    if "visual_encoder.conv1.weight" in state:
        raise InputError("it is SPRC on CLIP's ViT-L, and only the variant on EVA's ViT-g can be read")
    config = blip_sizes(state, "Qformer.bert.", release.sizes, "qformer") | {
        "query_tokens": state["query_tokens"].shape[1],
        "untied": "text_proj_q.weight" in state,
        "target_pad": TARGET_PAD,
    }
    return ModelRecord("sprc", "sprc", "SPRC, from an authors' file.", None, config, papers=(SPRC,))


def _state(release: Release, _: object) -> State:
    state = renamed(_saved(release), _RENAMES)
    for attention in [key.removesuffix("q_bias") for key in state if key.endswith(".q_bias")]:
        query, value = state.pop(f"{attention}q_bias"), state.pop(f"{attention}v_bias")
        state[f"{attention}qkv.bias"] = torch.cat([query, torch.zeros_like(query), value])  # EVA's keys have no bias
    return state


LAYOUTS = (Layout("sprc", _matches, _describe, _state),)
