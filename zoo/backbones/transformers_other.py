"""transformers' dual encoders other than CLIP and SigLIP: Chinese CLIP, AltCLIP, MetaCLIP 2 and their like."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn

from indexing.errors import InputError
from zoo.backbones.dual_encoder import Tokenizer, check_text, wrapped_tokenizer
from zoo.backbones.opaque_text import OpaqueText
from zoo.backbones.transformers_clip import load_part, load_pretrained
from zoo.preprocess import Preprocess

_LONGEST_TEXT = 77
_PARTS = ("vision_model", "text_model", "logit_scale", "get_image_features", "get_text_features")
_PIXEL_TOLERANCE = 0.05  # resizing differs a little between libraries


def other_tokenizer(folder: Path) -> Tokenizer:
    native = load_part("AutoTokenizer", folder)
    return wrapped_tokenizer(native, length=min(native.model_max_length, _LONGEST_TEXT), causal=True)


class TransformersOther(OpaqueText):
    image_prefixes = ("vision_model.", "visual_projection.")

    def __init__(self, folder: Path) -> None:
        import transformers

        super().__init__()
        config = load_part("AutoConfig", folder)
        if not (hasattr(config, "vision_config") and hasattr(config, "text_config")):
            raise InputError(f"{folder} holds a {config.model_type!r} model, not a CLIP-like pair of towers")
        self.model = load_pretrained(transformers.MODEL_MAPPING[type(config)], folder)
        if not all(hasattr(self.model, part) for part in _PARTS):
            raise InputError(f"{folder} holds a {config.model_type!r} model, not a CLIP-like pair of towers")
        self.variant = f"{config.model_type} {getattr(config.vision_config, 'hidden_act', '')}"
        self.preprocess = _preprocess(load_part("AutoImageProcessor", folder), folder)
        with torch.no_grad():
            self.width = self.image_features(torch.zeros(1, 3, self.preprocess.size, self.preprocess.size)).shape[1]
        tokenizer, native = other_tokenizer(folder), load_part("AutoTokenizer", folder)
        self.accept_embeddings(tokenizer)

        def library(texts: list[str]) -> torch.Tensor:
            return self.model.get_text_features(**native(texts, padding=True, return_tensors="pt")).pooler_output

        check_text(self, tokenizer, library, folder)

    @property
    def token_table(self) -> nn.Embedding:
        return self.model.text_model.get_input_embeddings()

    def run_library(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model.get_text_features(input_ids=ids, attention_mask=mask.long()).pooler_output

    def image_features(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.image_states(pixels)[0]

    def image_states(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.model.get_image_features(pixel_values=pixels)
        return found.pooler_output, found.last_hidden_state


def _preprocess(processor: Any, folder: Path) -> Preprocess:
    """Whichever of CLIP's crop and SigLIP's stretch gives the library's own pixels."""
    ramps = np.stack([*np.mgrid[:160, :240], np.full((160, 240), 128)], axis=2)
    picture = Image.fromarray(ramps.astype(np.uint8))
    expected = processor(picture, return_tensors="pt").pixel_values[0].numpy()
    for squash in (False, True):
        mean, std = tuple(processor.image_mean), tuple(processor.image_std)
        steps = Preprocess(expected.shape[-1], mean, std, squash, int(processor.resample))
        if expected.shape == (3, steps.size, steps.size) and abs(steps(picture) - expected).mean() < _PIXEL_TOLERANCE:
            return steps
    raise InputError(f"{folder} neither crops nor stretches its pictures to a square, which is not supported")
