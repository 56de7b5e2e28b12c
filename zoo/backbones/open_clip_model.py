"""CLIP and SigLIP as open_clip implements them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import open_clip
import torch
from PIL import Image
from torch import nn

from indexing.errors import InputError, first_line
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer
from zoo.preprocess import Preprocess

_PROBE_TEXTS = ["a cat", "two dogs run on a beach at night"]


def open_clip_tokenizer(name: str | Mapping[str, Any]) -> Tokenizer:
    native, text = _native_tokenizer(name), _text_settings(name)
    reads_end = text.get("pool_type", "argmax") != "last"
    framing = {"length": native.context_length, "causal": reads_end and not text.get("no_causal_mask")}
    if isinstance(native, open_clip.tokenizer.SimpleTokenizer):
        return Tokenizer(native.encode, (native.sot_token_id,), native.eot_token_id, 0, **framing, reads_end=reads_end)
    inner = native.tokenizer
    *start, end = inner("").input_ids
    return Tokenizer(
        lambda words: inner(native.clean_fn(words), add_special_tokens=False, split_special_tokens=True).input_ids,
        tuple(start),
        inner.pad_token_id if native.strip_sep_token else end,
        inner.pad_token_id,
        **framing,
        reads_end=reads_end,
    )


def _text_settings(name: str | Mapping[str, Any]) -> Mapping[str, Any]:
    return ((open_clip.get_model_config(name) if isinstance(name, str) else name) or {}).get("text_cfg", {})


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
    """`name` is one that open_clip knows, or the arguments of `open_clip.CLIP` for a network with random weights."""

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
        if not hasattr(self._text, "ln_final") or getattr(self._text, "cls_emb", None) is not None:
            raise InputError(f"the text tower of {name} is neither CLIP's nor SigLIP's")
        self.width = self.project_text(torch.zeros(1, self.token_table.embedding_dim)).shape[1]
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
        if isinstance(name, str) and not self._agrees_with_open_clip(name):
            raise InputError(f"the text tower of {name} pads or pools in a way that is neither CLIP's nor SigLIP's")

    @torch.no_grad()
    def _agrees_with_open_clip(self, name: str) -> bool:
        """open_clip has many variants, and one that is run wrongly gives plausible vectors and no error."""
        ids, ends = map(torch.from_numpy, open_clip_tokenizer(name)(_PROBE_TEXTS))
        expected = self.eval().model.encode_text(_native_tokenizer(name)(_PROBE_TEXTS))
        return torch.allclose(self.text_features(self.token_table(ids), ends), expected, rtol=1e-3, atol=1e-3)

    @property
    def _text(self) -> Any:
        """CLIP holds the text layers itself; CustomTextCLIP keeps them in `text`."""
        return getattr(self.model, "text", self.model)

    @property
    def token_table(self) -> nn.Embedding:
        return self._text.token_embedding

    def image_features(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model.encode_image(pixels)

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
