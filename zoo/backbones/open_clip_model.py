"""CLIP and SigLIP as open_clip implements them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import open_clip
import torch
from PIL import Image
from torch import nn

from indexing.errors import InputError, first_line
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer, check_text, wrapped_tokenizer
from zoo.backbones.opaque_text import OpaqueText
from zoo.preprocess import Preprocess


def open_clip_tokenizer(name: str | Mapping[str, Any]) -> Tokenizer:
    native, text = _native_tokenizer(name), _text_settings(name)
    plain = _is_plain(text)
    reads_end = not plain or text.get("pool_type") != "last"
    blind = (reads_end and not text.get("no_causal_mask")) if plain else "hf_model_name" in text
    framing = {"length": native.context_length, "causal": blind, "reads_end": reads_end}
    if isinstance(native, open_clip.tokenizer.SimpleTokenizer):
        return Tokenizer(native.encode, (native.sot_token_id,), native.eot_token_id, 0, **framing)
    if not isinstance(native, open_clip.tokenizer.HFTokenizer):
        raise InputError(f"the tokenizer of {name} is neither CLIP's nor one of transformers'")
    tokenizer = wrapped_tokenizer(native.tokenizer, native.clean_fn, **framing)
    return replace(tokenizer, end=tokenizer.pad) if native.strip_sep_token else tokenizer


def open_clip_network(name: str | Mapping[str, Any], pretrained: str | None = None) -> "OpenClip":
    """`name` is one that open_clip knows, or the arguments of `open_clip.CLIP` for a network with random weights."""
    network = (OpenClip if _is_plain(_text_settings(name)) else OpaqueOpenClip)(name, pretrained)
    if isinstance(name, str):
        native = _native_tokenizer(name)
        check_text(network, open_clip_tokenizer(name), lambda texts: network.encode_ids(native(texts)), name)
    return network


def _is_plain(text: Mapping[str, Any]) -> bool:
    """Whether the text tower is CLIP's or SigLIP's, whose layers we can run ourselves."""
    others = ("hf_model_name", "embed_cls", "text_arch", "use_pad_mask")
    return not any(map(text.get, others)) and text.get("pool_type", "argmax") in ("argmax", "last")


def _settings(name: str | Mapping[str, Any]) -> Mapping[str, Any]:
    return (open_clip.get_model_config(name) if isinstance(name, str) else name) or {}


def _text_settings(name: str | Mapping[str, Any]) -> Mapping[str, Any]:
    return _settings(name).get("text_cfg", {})


def _native_tokenizer(name: str | Mapping[str, Any]) -> Any:
    text = _text_settings(name)
    if not text.keys() & {"hf_tokenizer_name", "tokenizer_kwargs", "tokenizer_type"}:
        return _clip_tokenizer(context_length=text.get("context_length", 77))
    try:
        return open_clip.get_tokenizer(name)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"cannot load the tokenizer of {name}: {first_line(error)}") from error


_clip_tokenizer = cache(open_clip.tokenizer.SimpleTokenizer)


class OpenClip(DualEncoder):
    image_prefixes = ("visual.",)

    def __init__(self, name: str | Mapping[str, Any], pretrained: str | None = None) -> None:
        super().__init__()
        try:
            if isinstance(name, str):
                # open_clip only warns when OpenAI's weights get the plain GELU of a name such as ViT-B-16.
                quick = bool(pretrained and open_clip.get_pretrained_cfg(name, pretrained).get("quick_gelu"))
                model = open_clip.create_model(name, pretrained, require_pretrained=True, force_quick_gelu=quick)
            else:
                model = open_clip.CLIP(**name)
        except (RuntimeError, OSError, ValueError) as error:
            raise InputError(f"cannot load the backbone {name}: {first_line(error)[:300]}") from error
        self.model = model
        self.width = _settings(name)["embed_dim"]
        quick = any(isinstance(module, open_clip.transformer.QuickGELU) for module in model.modules())
        self.variant = "quick_gelu" if quick else "gelu"
        settings = open_clip.get_model_preprocess_cfg(model)
        size = model.visual.image_size
        defaults = Preprocess(size if isinstance(size, int) else size[0])
        self.preprocess = Preprocess(
            defaults.size,
            tuple(settings.get("mean", defaults.mean)),
            tuple(settings.get("std", defaults.std)),
            settings.get("resize_mode") == "squash",
            int(Image.Resampling[settings.get("interpolation", "bicubic").upper()]),
        )

    def encode_ids(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model.encode_text(ids, normalize=False)

    @property
    def _text(self) -> Any:
        """CLIP holds the text layers itself; CustomTextCLIP keeps them in `text`."""
        return getattr(self.model, "text", self.model)

    @property
    def token_table(self) -> nn.Embedding:
        return self._text.token_embedding

    def image_features(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model.encode_image(pixels, normalize=False)

    def image_states(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        visual = self.model.visual
        has_class_token = isinstance(visual, open_clip.transformer.VisionTransformer)
        found = visual.forward_intermediates(pixels, indices=1, output_extra_tokens=has_class_token)
        patches = found["image_intermediates"][0].flatten(2).mT
        return found["image_features"], torch.cat([*found.get("image_intermediates_prefix", ()), patches], dim=1)

    def text_states(
        self, embeddings: torch.Tensor, positions: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        text, length = self._text, embeddings.shape[1]
        if mask is not None:
            mask = mask.repeat_interleave(text.transformer.resblocks[0].attn.num_heads, dim=0)
        elif text.attn_mask is not None:
            mask = text.attn_mask[:length, :length]
        placed = embeddings + text.positional_embedding[slice(length) if positions is None else positions]
        return text.ln_final(text.transformer(placed, attn_mask=mask))

    def project_text(self, states: torch.Tensor) -> torch.Tensor:
        projection = self._text.text_projection
        if projection is None:
            return states
        return projection(states) if isinstance(projection, nn.Linear) else states @ projection


class OpaqueOpenClip(OpaqueText, OpenClip):
    """CoCa, or an image tower paired with RoBERTa, mT5 or another of transformers' text models."""

    def __init__(self, name: str | Mapping[str, Any], pretrained: str | None = None) -> None:
        OpenClip.__init__(self, name, pretrained)
        self.accept_embeddings(open_clip_tokenizer(name))

    @property
    def token_table(self) -> nn.Embedding:
        text = self._text
        return text.token_embedding if hasattr(text, "token_embedding") else text.transformer.get_input_embeddings()

    def run_library(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.encode_ids(ids)
