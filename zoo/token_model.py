"""Composed models that read many tokens of the reference, and pool the same tokens for the gallery."""

from abc import abstractmethod
from dataclasses import replace
from typing import Self

import torch
from torch.nn.functional import normalize

from zoo.composed import ComposedModel
from zoo.compute import Compute
from zoo.image_encoder import ImageEncoder
from zoo.preprocess import Preprocess
from zoo.records import ModelRecord
from zoo.runtime import Call, weights_fingerprint


class TokenModel(ComposedModel):
    """It owns its image network. Its encoders are for the weights as of the last load or `train`/`eval` call."""

    preprocess: Preprocess
    variant: str  # what changes the image network's outputs without changing its weights

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        self._encoders: dict[str, ImageEncoder] = {}
        self.register_load_state_dict_post_hook(lambda module, _: module._encoders.clear())

    @abstractmethod
    def image_tokens(self, pixels: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def pool(self, tokens: torch.Tensor) -> torch.Tensor:
        """An image's raw gallery vector, or several."""

    @abstractmethod
    def image_weights(self) -> list[torch.Tensor]:
        """The image network's tensors."""

    @abstractmethod
    def text_weights(self) -> list[torch.Tensor]:
        """Those of the network that reads the text."""

    def pool_weights(self) -> list[torch.Tensor]:
        """Those outside the image network that `pool` also depends on."""
        return []

    def untie(self) -> None:
        """Give the query side its own copy of the layers that it shares with the gallery, so it can learn alone."""
        self.record = replace(self.record, config={**self.record.config, "untied": True})

    def gallery_features(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.pool(self.image_tokens(pixels))

    @property
    def gallery_encoder(self) -> ImageEncoder:
        return self._encoder("gallery_features")

    @property
    def reference_encoder(self) -> ImageEncoder:
        return self._encoder("image_tokens")

    def from_images(self, references: torch.Tensor) -> torch.Tensor:
        vectors = normalize(self.pool(references), dim=-1)
        return normalize(vectors.mean(dim=1), dim=-1) if vectors.ndim == 3 else vectors

    def train(self, mode: bool = True) -> Self:
        self._encoders.clear()
        return super().train(mode)

    def _encoder(self, method: str) -> ImageEncoder:
        if (encoder := self._encoders.get(method)) is None:
            tensors = self.image_weights() + (self.pool_weights() if method == "gallery_features" else [])
            weights = weights_fingerprint(tensors, self.variant, method)
            encoder = ImageEncoder(lambda: Call(self, method), weights, self.preprocess, self.compute)
            self._encoders[method] = encoder
        return encoder
