"""Models that rank images for a reference image and a text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from PIL import Image
from torch.nn.functional import normalize

from indexing.errors import InputError
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.image_encoder import ImageEncoder
from zoo.model import ZooModel
from zoo.records import ModelRecord


class ComposedModel(ZooModel, ABC):
    """Queries are unit vectors [batch, width]; `references` are float32 outputs of `reference_encoder`."""

    @property
    @abstractmethod
    def gallery_encoder(self) -> ImageEncoder:
        """Gives one vector an image, or several, of which the best counts."""

    @property
    def reference_encoder(self) -> ImageEncoder:
        """What the query side reads of a reference image."""
        return self.gallery_encoder

    @abstractmethod
    def compose(self, references: torch.Tensor, texts: Sequence[str]) -> torch.Tensor: ...

    def from_images(self, references: torch.Tensor) -> torch.Tensor:
        return self.compose(references, [""] * len(references))

    def from_texts(self, texts: Sequence[str]) -> torch.Tensor:
        raise InputError(f"{self.record.name} needs a reference image")

    def prepare_texts(self, texts: Sequence[str]) -> None:
        """A chance to do a data set's frozen text work once."""

    @torch.no_grad()
    def warm_up(self) -> None:
        """Answer a blank query, which loads or exports the runtimes that real ones will need."""
        encoder = self.reference_encoder
        features = encoder.encode(encoder.read(Image.new("RGB", (1, 1)))[None])
        self.compose(torch.from_numpy(features).to(self.compute.device, torch.float32), ["a picture"])

    @abstractmethod
    def fits(self, text: str) -> bool:
        """Whether the model reads the whole text."""


class BackboneModel(ComposedModel):
    """A composed model on a CLIP-like backbone. An image or a text alone is searched by the backbone's own feature."""

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        self.backbone = Backbone.of(record, compute)

    @property
    def gallery_encoder(self) -> ImageEncoder:
        return self.backbone.images

    def from_images(self, references: torch.Tensor) -> torch.Tensor:
        return normalize(references, dim=-1)

    def from_texts(self, texts: Sequence[str]) -> torch.Tensor:
        return normalize(self.backbone.encode_texts(texts), dim=-1)

    def prepare_texts(self, texts: Sequence[str]) -> None:
        self.backbone.prepare_texts(texts)

    def fits(self, text: str) -> bool:
        return len(self.backbone.tokenizer.split(text)) <= self.backbone.tokenizer.room
