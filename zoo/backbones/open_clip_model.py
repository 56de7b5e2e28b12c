"""CLIP and SigLIP as open_clip implements them."""

from collections.abc import Mapping
from typing import Any

import open_clip
import torch
from PIL import Image
from torch import nn

from indexing.errors import InputError, first_line
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer
from zoo.preprocess import Preprocess


def open_clip_tokenizer(name: str | Mapping[str, Any]) -> Tokenizer:
    if isinstance(name, str):
        native = open_clip.get_tokenizer(name)
    else:
        native = open_clip.tokenizer.SimpleTokenizer(context_length=name["text_cfg"].get("context_length", 77))
    if isinstance(native, open_clip.tokenizer.SimpleTokenizer):
        return Tokenizer(native.encode, (native.sot_token_id,), native.eot_token_id, 0, native.context_length, True)
    inner = native.tokenizer
    *start, end = inner("").input_ids
    return Tokenizer(
        lambda text: inner(native.clean_fn(text), add_special_tokens=False).input_ids,
        tuple(start),
        end,
        inner.pad_token_id,
        native.context_length,
        causal=False,
    )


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
        projection = self._text.text_projection
        self.width = projection.out_features if isinstance(projection, nn.Linear) else projection.shape[1]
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
        return projection(states) if isinstance(projection, nn.Linear) else states @ projection
