"""The query is the sum of the raw image and text features, so their lengths weigh them."""

from collections.abc import Sequence

import torch
from torch.nn.functional import normalize

from zoo.composed import BackboneModel


class Clip4Cir(BackboneModel):
    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        return normalize(references + self.backbone.encode_texts(texts), dim=-1)
