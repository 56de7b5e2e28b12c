"""BLIP and BLIP-2 as Salesforce's code saves them, in the terms of transformers' classes."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

from zoo.release import State, count_heads, count_layers, under

VISION_RENAMES = {
    r"^visual_encoder\.cls_token": "vision_model.embeddings.class_embedding",
    r"^visual_encoder\.pos_embed": "vision_model.embeddings.position_embedding",
    r"^visual_encoder\.patch_embed\.proj": "vision_model.embeddings.patch_embedding",
    r"^(visual_encoder\.norm|ln_vision)\.": "vision_model.post_layernorm.",
    r"^visual_encoder\.blocks\.(\d+)\.norm": r"vision_model.encoder.layers.\1.layer_norm",
    r"^visual_encoder\.blocks\.(\d+)\.attn\.proj": r"vision_model.encoder.layers.\1.self_attn.projection",
    r"^visual_encoder\.blocks\.(\d+)\.attn": r"vision_model.encoder.layers.\1.self_attn",
    r"^visual_encoder\.blocks\.": "vision_model.encoder.layers.",
}


def blip_sizes(state: State, bert: str, stated: Mapping[str, Any], text_key: str) -> dict[str, Any]:
    """A record's config. `bert` is the text network's prefix; `stated` names its sizes `text_key`, if at all."""
    vision, text = under(state, "visual_encoder."), under(state, bert)
    width, _, patch, _ = vision["patch_embed.proj.weight"].shape
    vocabulary, text_width = text["embeddings.word_embeddings.weight"].shape
    vision_heads, text_heads = (stated.get(key, {}).get("num_attention_heads") for key in ("vision", text_key))
    sizes = {
        "vision": {
            "hidden_size": width,
            "intermediate_size": len(vision["blocks.0.mlp.fc1.weight"]),
            "num_hidden_layers": count_layers(vision, "blocks."),
            "num_attention_heads": vision_heads or count_heads(width, "image network"),
            "image_size": patch * isqrt(vision["pos_embed"].shape[1] - 1),
            "patch_size": patch,
        },
        "text": {
            "hidden_size": text_width,
            "intermediate_size": len(text["encoder.layer.0.intermediate.dense.weight"]),
            "num_hidden_layers": count_layers(text, "encoder.layer."),
            "num_attention_heads": text_heads or count_heads(text_width, "text network"),
            "vocab_size": vocabulary,
            "max_position_embeddings": len(text["embeddings.position_embeddings.weight"]),
        },
        "projection_dim": len(state["text_proj.weight"]),
    }
    return sizes | ({"vocab": stated["vocab"]} if "vocab" in stated else {})
