"""The first-stage model of Candidate-Reranking-CIR, with the layer names of transformers' BLIP."""

from collections.abc import Sequence

import torch
import transformers
from torch import nn
from torch.nn.functional import normalize

from zoo.backbones.blip import bert_tokenizer, masked_ids, start_from_backbone
from zoo.compute import Compute
from zoo.preprocess import Preprocess
from zoo.records import ModelRecord
from zoo.token_model import TokenModel


class Blip4Cir(TokenModel):
    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        record, pretrained = start_from_backbone(record, transformers.BlipForImageTextRetrieval, "text_config")
        super().__init__(record, compute)
        config = record.config
        vision = transformers.BlipVisionConfig(**config["vision"], layer_norm_eps=1e-6)
        text = transformers.BlipTextConfig(**config["text"], encoder_hidden_size=vision.hidden_size, bos_token_id=None)
        self.vision_model = transformers.BlipVisionModel(vision)
        self.text_encoder = transformers.BlipTextModel(text, add_pooling_layer=False)
        self.vision_proj = nn.Linear(vision.hidden_size, config["projection_dim"])
        self.text_proj = nn.Linear(text.hidden_size, config["projection_dim"])
        self.preprocess = Preprocess(vision.image_size, target_pad=config.get("target_pad"))
        self.variant = f"{vision.num_attention_heads} heads"
        self.tokenizer = bert_tokenizer(config, text.max_position_embeddings)
        if pretrained:
            self.load_own_state(pretrained, "The backbone")

    def image_weights(self) -> list[torch.Tensor]:
        return [*self.vision_model.parameters(), *self.vision_proj.parameters()]

    def text_weights(self) -> list[torch.Tensor]:
        return list(self.text_encoder.parameters())

    def image_tokens(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.vision_model(pixels).last_hidden_state

    def pool(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.vision_proj(tokens[:, 0])

    def token_ids(self, texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """With their mask. The first is [ENC], the vocabulary's last word, which asks BLIP to look at the image."""
        ids, mask = masked_ids(self.tokenizer, texts, self.compute.device)
        ids[:, 0] = self.text_encoder.config.vocab_size - 1
        return ids, mask

    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        return self._query(*self.token_ids(texts), references)

    def from_texts(self, texts: Sequence[str]) -> torch.Tensor:
        """BLIP's own text-to-image mode, which composed training leaves unpractised."""
        return self._query(*masked_ids(self.tokenizer, texts, self.compute.device), None)

    def fits(self, text: str) -> bool:
        return len(self.tokenizer.split(text)) <= self.tokenizer.room

    def _query(self, ids: torch.Tensor, mask: torch.Tensor, references: torch.Tensor | None) -> torch.Tensor:
        states = self.text_encoder(ids, mask, encoder_hidden_states=references).last_hidden_state
        return normalize(self.text_proj(states[:, 0]), dim=-1)
