"""CLIP4Cir's Combiner (Baldrati et al., CVPR Workshops 2022), with the authors' layer names."""

import math
from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.functional import normalize, relu

from zoo.composed import BackboneModel
from zoo.compute import Compute
from zoo.records import ModelRecord

_SETTINGS = ("projection_width", "hidden_width", "gate_width", "dropout", "text_weight")


class Combiner(nn.Module):
    """A gated mean of the two features, plus a correction computed from both. The defaults are the authors'.

    With `text_weight` it reads normalised features and, until trained, gives image + text_weight x text.
    """

    def __init__(
        self,
        width: int,
        projection_width: int | None = None,
        hidden_width: int | None = None,
        gate_width: int | None = None,
        dropout: float = 0.5,
        text_weight: float | None = None,
    ) -> None:
        super().__init__()
        projection_width, hidden_width = projection_width or 4 * width, hidden_width or 8 * width
        gate_width = gate_width or hidden_width
        self.text_projection_layer = nn.Linear(width, projection_width)
        self.image_projection_layer = nn.Linear(width, projection_width)
        self.combiner_layer = nn.Linear(2 * projection_width, hidden_width)
        self.output_layer = nn.Linear(hidden_width, width)
        gate = nn.Linear(gate_width, 1)
        self.dropout = nn.Dropout(dropout)
        self.dynamic_scalar = nn.Sequential(
            nn.Linear(2 * projection_width, gate_width), nn.ReLU(), self.dropout, gate, nn.Sigmoid()
        )
        self.normalised = text_weight is not None
        if text_weight is not None:
            for tensor in (self.output_layer.weight, self.output_layer.bias, gate.weight):
                nn.init.zeros_(tensor)
            nn.init.constant_(gate.bias, math.log(text_weight))

    def scaled(self, features: torch.Tensor) -> torch.Tensor:
        """If they are normalised, then to entries of unit variance, which the layers' initial weights expect."""
        return math.sqrt(features.shape[-1]) * normalize(features, dim=-1) if self.normalised else features

    def forward(self, images: torch.Tensor, texts: torch.Tensor) -> torch.Tensor:
        images, texts = self.scaled(images), self.scaled(texts)
        both = torch.cat([self.text_projection_layer(texts), self.image_projection_layer(images)], dim=-1)
        both = self.dropout(relu(both))
        correction = self.output_layer(self.dropout(relu(self.combiner_layer(both))))
        text_share = self.dynamic_scalar(both)
        return normalize(correction + text_share * texts + (1 - text_share) * images, dim=-1)


class CombinerModel(BackboneModel):
    """The record's config holds the arguments of `Combiner`, beside the backbone's."""

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        settings = {key: record.config[key] for key in _SETTINGS if key in record.config}
        self.combiner = Combiner(self.backbone.width, **settings)

    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        return self.combiner(references, self.backbone.encode_texts(texts))
