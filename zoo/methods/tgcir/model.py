"""TG-CIR's student network, which is all that retrieval and SPN use."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import torch
from torch import nn
from torch.nn.functional import normalize, relu

from zoo.backbones.backbone import TOWERS, Backbone
from zoo.compute import Compute
from zoo.records import DEFAULT_BACKBONE, ModelRecord
from zoo.token_model import TokenModel


class Attributes(nn.Module):
    """Global tokens are masked copies of the feature; local tokens are gated means of the states."""

    def __init__(self, width: int, global_tokens: int, local_tokens: int) -> None:
        super().__init__()
        owner = torch.arange(width) // (width // global_tokens)  # each mask starts on its own slice of the feature
        self.masks = nn.Parameter(torch.where(owner == torch.arange(global_tokens)[:, None], 1.0, 0.1))
        self.attention = nn.Linear(width, local_tokens)

    def forward(self, features: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        local = self.attention(states).sigmoid().mT @ states / states.shape[1]
        return torch.cat([features[:, None] * relu(self.masks), local], dim=1)


class TgCir(TokenModel):
    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        self.backbone = Backbone(record.backbone or DEFAULT_BACKBONE, compute, TOWERS)
        network, config, width = self.backbone.network, record.config, self.backbone.width
        self.preprocess, self.variant = (
            replace(network.preprocess, target_pad=config.get("target_pad")),
            network.variant,
        )
        with torch.no_grad():
            blank = torch.zeros(1, 3, self.preprocess.size, self.preprocess.size, device=compute.device)
            self.image_fc = nn.Linear(network.eval().image_states(blank)[1].shape[2], width)
        self.text_fc = nn.Linear(self.backbone.token_width, width)
        self.attributes = Attributes(width, config.get("global_tokens", 4), config.get("local_tokens", 8))
        self.text_attributes: Attributes | None = None
        self.gate = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1), nn.Sigmoid())
        if config.get("untied"):
            self.untie()

    def untie(self) -> None:
        super().untie()
        self.text_attributes = self.text_attributes or deepcopy(self.attributes)

    def image_weights(self) -> list[torch.Tensor]:
        tower = self.backbone.network.tower("image").values()
        return [*tower, *self.image_fc.parameters(), *self.attributes.parameters()]

    def text_weights(self) -> list[torch.Tensor]:
        return list(self.backbone.network.tower("text").values())

    def image_tokens(self, pixels: torch.Tensor) -> torch.Tensor:
        features, states = self.backbone.network.image_states(pixels)
        return self.attributes(features, self.image_fc(states))

    def pool(self, tokens: torch.Tensor) -> torch.Tensor:
        return tokens.mean(dim=1)

    def text_tokens(self, texts: Sequence[str]) -> torch.Tensor:
        """The local tokens average over the padding too, so it cannot be trimmed."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        ids, ends = self.backbone.tokenizer(list(rows), trim=False)
        states = self.backbone.network.text_states(self.backbone.embed(ids))
        features = self.backbone.network.project_text(states[range(len(rows)), ends.tolist()])
        tokens = (self.text_attributes or self.attributes)(features, self.text_fc(states))
        return tokens[[rows[text] for text in texts]]

    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        changes = self.text_tokens(texts)
        kept = self.gate(torch.cat([references, changes], dim=-1))
        return normalize(self.pool(kept * references + (1 - kept) * changes), dim=-1)

    def from_texts(self, texts: Sequence[str]) -> torch.Tensor:
        return normalize(self.pool(self.text_tokens(texts)), dim=-1)

    def fits(self, text: str) -> bool:
        return len(self.backbone.tokenizer.split(text)) <= self.backbone.tokenizer.room
