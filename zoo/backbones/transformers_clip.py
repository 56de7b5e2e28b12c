"""CLIP and SigLIP as transformers implements them."""

from pathlib import Path
from typing import Any

import tokenizers
import torch
from torch import nn

from indexing.errors import InputError, first_line
from indexing.tables import read_json
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer, wrapped_tokenizer
from zoo.preprocess import Preprocess

TEXT_LENGTHS = {"clip": 77, "siglip": 64}  # by model type, where a config states none


def model_type(folder: Path) -> str:
    """Empty for a folder that is not in transformers' layout."""
    config = read_json(folder / "config.json") if (folder / "config.json").exists() else None
    return str(config.get("model_type", "")).lower() if isinstance(config, dict) else ""


def transformers_tokenizer(folder: Path) -> Tokenizer:
    """Read with `tokenizers` alone where it can be, which spares the seconds that importing transformers takes."""
    kind, text_config = model_type(folder), read_json(folder / "config.json").get("text_config") or {}
    length, causal = text_config.get("max_position_embeddings", TEXT_LENGTHS[kind]), kind == "clip"
    if not (folder / "tokenizer.json").exists():
        return wrapped_tokenizer(load_part("AutoTokenizer", folder), str.lower, length=length, causal=causal)
    native = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    native.no_padding()
    native.no_truncation()
    native.encode_special_tokens = True  # "<eos>" in a user's text is text
    *start, end = native.encode("").ids
    pad = native.token_to_id("<pad>") if native.token_to_id("<eos>") is not None else None  # only SigLIP 2 has one
    return Tokenizer(
        lambda text: native.encode(" ".join(text.lower().split()), add_special_tokens=False).ids,
        tuple(start),
        end,
        end if pad is None else pad,
        length,
        causal,
    )


def load_part(kind: str, folder: Path) -> Any:
    """A config, tokenizer or image processor, by the name of its auto class."""
    import transformers

    try:
        return getattr(transformers, kind).from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"cannot load the backbone {folder}: {first_line(error)}") from error


def load_pretrained(network: Any, folder: Path) -> Any:
    """Whole or not at all, and by a named class, so that code in the model's repository never runs."""
    import transformers

    transformers.utils.logging.disable_progress_bar()
    try:
        model, report = network.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot load the backbone {folder}: {first_line(error)}") from error
    if report["missing_keys"]:
        raise InputError(f"{folder} lacks the weights {sorted(report['missing_keys'])[0]}")
    return model


class TransformersClip(DualEncoder):
    image_prefixes = ("vision_model.", "visual_projection.")

    def __init__(self, folder: Path) -> None:
        import transformers

        super().__init__()
        self.causal = model_type(folder) == "clip"
        self.model = model = load_pretrained(
            transformers.CLIPModel if self.causal else transformers.SiglipModel, folder
        )
        vision = model.config.vision_config
        self.variant = f"{vision.hidden_act} {vision.num_attention_heads}"
        self.width = (model.text_projection if self.causal else model.text_model.head).out_features
        settings = read_json(folder / "preprocessor_config.json")
        mean, std = tuple(settings["image_mean"]), tuple(settings["image_std"])
        self.preprocess = Preprocess(vision.image_size, mean, std, not self.causal, settings.get("resample", 3))

    @property
    def token_table(self) -> nn.Embedding:
        return self.model.text_model.embeddings.token_embedding

    def image_features(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.image_states(pixels)[0]

    def image_states(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.model.vision_model(pixels)
        pooled = found.pooler_output
        return self.model.visual_projection(pooled) if self.causal else pooled, found.last_hidden_state

    def text_states(
        self, embeddings: torch.Tensor, positions: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        text = self.model.text_model
        states = text.embeddings(inputs_embeds=embeddings, position_ids=positions)
        if mask is not None:
            mask = mask[:, None]
        elif self.causal:
            mask = states.new_full((1, 1, states.shape[1], states.shape[1]), -torch.inf).triu(1)
        return text.final_layer_norm(text.encoder(inputs_embeds=states, attention_mask=mask).last_hidden_state)

    def project_text(self, states: torch.Tensor) -> torch.Tensor:
        return (self.model.text_projection if self.causal else self.model.text_model.head)(states)
