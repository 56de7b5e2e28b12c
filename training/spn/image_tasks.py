"""Stage 1 when the image side learns, so that its features cannot be kept."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch.nn.functional import mse_loss
from torch.utils.checkpoint import checkpoint

from indexing.gallery import Gallery
from training.spn.features import encode_all
from training.spn.learning import image_weights, learns
from training.spn.losses import in_batch_loss
from training.spn.tasks import InBatchTask, Triplets
from training.task import Batch
from zoo.composed import ComposedModel
from zoo.token_model import TokenModel

_SPRC_EXTRA_WEIGHT = 0.4


class ImageTask(InBatchTask):
    """Reads pixels if the image network learns. If only the pooling does, it keeps the network's tokens."""

    def __init__(self, model: ComposedModel, triplets: Triplets, pool: Gallery, chunk: int, **options: Any) -> None:
        self.reads_pixels, encoder = learns(image_weights(model)), model.reference_encoder
        super().__init__(model, triplets, np.empty(0) if self.reads_pixels else encode_all(pool, encoder), **options)
        self.pool, self.chunk, self._read = pool, chunk, encoder.read

    def images(self, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        if self.reads_pixels:
            references, targets = (
                self._encode(self.triplets.references[rows]),
                self._encode(self.triplets.targets[rows]),
            )
        else:
            references, targets = super().images(rows)
        return references, self.model.pool(targets) if isinstance(self.model, TokenModel) else targets

    def _encode(self, rows: np.ndarray) -> torch.Tensor:
        """In chunks that the backward pass computes again, so memory does not grow with the batch."""
        with ThreadPoolExecutor() as readers:
            pixels = np.stack(list(readers.map(lambda row: self._read(self.pool.locate(row)), rows.tolist())))
        model = self.model
        network = model.image_tokens if isinstance(model, TokenModel) else model.backbone.network.image_features
        if len(rows) <= self.chunk:
            return network(self.tensor(pixels))
        chunks = self.tensor(pixels).split(self.chunk)
        return torch.cat([checkpoint(network, chunk, use_reentrant=False) for chunk in chunks])


class SprcTask(ImageTask):
    """SPRC adds the loss of a text-only query, and pulls each prompt towards that query's learned one."""

    def loss(self, batch: Batch, references: torch.Tensor, texts: list[str], targets: torch.Tensor) -> torch.Tensor:
        prompts = self.model.prompts(references, texts)
        composed = self.contrast(batch, self.model.from_prompts(prompts, texts), references, texts, targets)
        text_only = in_batch_loss(self.model.from_texts(texts), targets, self.tau, batch.offset)
        learned = self.model.prompt_tokens.detach().mean(dim=1).expand(len(texts), -1)
        return composed + _SPRC_EXTRA_WEIGHT * (text_only + mse_loss(prompts.mean(dim=1).float(), learned))
