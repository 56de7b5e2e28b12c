"""A CLIP saved under OpenAI's key names, as most authors' checkpoints hold it."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

from zoo.release import State, count_heads, count_layers

_NOT_WEIGHTS = ("input_resolution", "context_length", "vocab_size")


def clip_arguments(state: State, sizes: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `open_clip.CLIP`: those in `sizes`, or else those that the shapes imply."""
    if "open_clip" in sizes:
        return dict(sizes["open_clip"])
    vocabulary, width = state["token_embedding.weight"].shape
    text = {
        "context_length": len(state["positional_embedding"]),
        "vocab_size": vocabulary,
        "width": width,
        "heads": count_heads(width, "text tower"),
        "layers": count_layers(state, "transformer.resblocks."),
    }
    vision = _transformer(state) if "visual.proj" in state else _resnet(state)
    # OpenAI trained with QuickGELU. Plain GELU would load the same keys and compute something else.
    return {"embed_dim": state["text_projection"].shape[1], "quick_gelu": True, "vision_cfg": vision, "text_cfg": text}


def clip_state(state: State) -> State:
    """The same tensors under the keys of a model whose `backbone` owns both towers."""
    return {f"backbone.own.model.{key}": tensor for key, tensor in state.items() if key not in _NOT_WEIGHTS}


def _transformer(state: State) -> dict[str, Any]:
    width, _, patch, _ = state["visual.conv1.weight"].shape
    return {
        "image_size": patch * isqrt(len(state["visual.positional_embedding"]) - 1),
        "layers": count_layers(state, "visual.transformer.resblocks."),
        "width": width,
        "patch_size": patch,
    }


def _resnet(state: State) -> dict[str, Any]:
    return {
        "image_size": 32 * isqrt(len(state["visual.attnpool.positional_embedding"]) - 1),
        "layers": [count_layers(state, f"visual.layer{stage}.") for stage in (1, 2, 3, 4)],
        "width": len(state["visual.layer1.0.conv1.weight"]),
        "patch_size": None,
    }
