"""The query is the normalised image feature plus a multiple of the normalised text feature."""

from collections.abc import Sequence

import torch
from torch.nn.functional import normalize

from zoo.composed import BackboneModel


class SumModel(BackboneModel):
    """Its one setting, `text_weight`, is in the record, so it has no weights file."""

    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        weight = self.record.config.get("text_weight", 1.0)
        return normalize(self.from_images(references) + weight * self.from_texts(texts), dim=-1)
