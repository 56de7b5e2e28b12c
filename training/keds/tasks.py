"""The losses of Pic2Word and of KEDs' streams, as in the papers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from indexing.digests import digest, digest_of
from training.keds.corpus import Corpus, neighbours_once
from training.keds.packing import training_features
from training.keds.settings import KedsSettings
from training.keds.subjects import Parsed
from training.task import Batch, Task, gather
from zoo.methods.keds.model import Keds
from zoo.methods.keds.neighbours import Neighbours
from zoo.methods.keds.projection import AttentionStack, Projection
from zoo.methods.pic2word.model import PseudoWordModel
from zoo.methods.pic2word.prompts import PLAIN_PROMPT, Prompt

_STREAM_PROMPT = "a photo of * {text}"


class PseudoWordTask(Task):
    """Trains Pic2Word, or a KEDs model that has one stream."""

    output_rate = 1.0

    def __init__(self, model: PseudoWordModel, corpus: Corpus) -> None:
        super().__init__(model)
        model.backbone.requires_grad_(False)
        self.corpus = corpus
        if isinstance(model, Keds):
            searches = model.lookup.images, model.lookup.texts
            self.neighbours = [neighbours_once(corpus.images, among, model.neighbours) for among in searches]

    def __len__(self) -> int:
        return len(self.corpus)

    def examples_digest(self) -> str:
        return digest_of(digest(np.ascontiguousarray(self.corpus.images).data), list(self.corpus.captions))

    def rate_factors(self) -> dict[str, float]:
        outputs = {module.output for module in self.modules() if isinstance(module, AttentionStack)}
        return {name: self.output_rate for name, module in self.named_modules() if module in outputs}

    def words(self, rows: np.ndarray) -> torch.Tensor:
        """[batch, word count, token width]"""
        features = self.corpus.tensor(self.corpus.images[rows])
        if not isinstance(self.model, Keds):
            return self.model.pseudo_words(features)[0]
        (stream,) = (cast(Projection, stream) for stream in self.model.streams.values())
        # A neighbour that several images share is mapped once.
        found = [torch.from_numpy(ids[rows]).unique(return_inverse=True) for ids in self.neighbours]
        distinct = self.model.lookup.features(found[0][0], found[1][0])
        mapped = [stream.map_rows(each)[places] for each, (_, places) in zip(distinct, found, strict=True)]
        return stream.attend(stream.mapper(features), *mapped)

    def prompt(self, template: str, text: str = "") -> Prompt:
        return Prompt.of(self.model.backbone.tokenizer, template if text else PLAIN_PROMPT, text)


class ContrastiveTask(PseudoWordTask):
    """`a photo of *` must find its image: Pic2Word's loss, and the image stream's.

    `extra_negatives` adds cached images to those of the batch, which makes up for a small one.
    """

    def __init__(self, model: PseudoWordModel, corpus: Corpus, extra_negatives: int = 0) -> None:
        super().__init__(model, corpus)
        self.extra_negatives = min(extra_negatives, len(corpus))

    def forward(self, batch: Batch) -> torch.Tensor:
        backbone, corpus, rows = self.model.backbone, self.corpus, batch.rows
        texts = training_features(backbone, [[self.prompt(PLAIN_PROMPT)]] * len(rows), self.words(rows))[:, 0]
        extra = np.random.default_rng(batch.seed).choice(len(corpus), self.extra_negatives, replace=False)
        images, others = (normalize(corpus.tensor(corpus.images[chosen]), dim=-1) for chosen in (rows, extra))
        labels = batch.offset + torch.arange(len(rows), device=texts.device)
        with torch.autocast(texts.device.type, enabled=False):  # bf16 cannot tell cosines 0.001 apart
            itself = torch.from_numpy(rows[:, None] == extra).to(texts.device)
            to_images = torch.cat([texts @ gather(images).T, (texts @ others.T).masked_fill(itself, -1)], dim=1)
            directions = to_images, images @ gather(texts).T
            return torch.stack([cross_entropy(backbone.logit_scale * cosines, labels) for cosines in directions]).mean()


@dataclass(frozen=True)
class Captions:
    parsed: Sequence[Parsed]
    features: Neighbours


class AlignmentTask(PseudoWordTask):
    """The text stream: pseudo-words and a caption's remainder must read like the whole caption."""

    def __init__(self, model: Keds, corpus: Corpus, own: Captions, others: Captions, settings: KedsSettings) -> None:
        super().__init__(model, corpus)
        self.own, self.others, self.extra_weight = own, others, settings.extra_weight
        self.extra = neighbours_once(own.features.rows, others.features, settings.extra_captions)

    def forward(self, batch: Batch) -> torch.Tensor:
        extra = self.extra[batch.rows]
        prompts = [self._prompts(row, others) for row, others in zip(batch.rows, extra, strict=True)]
        features = training_features(self.model.backbone, prompts, self.words(batch.rows))
        own = self.own.features.take(torch.from_numpy(batch.rows[:, None]))
        losses = 1 - (features * torch.cat([own, self.others.features.take(torch.from_numpy(extra))], dim=1)).sum(-1)
        return losses[:, 0].mean() + self.extra_weight * losses[:, 1:].mean()

    def _prompts(self, row: int, extra: np.ndarray) -> list[Prompt]:
        captions = self.own.parsed[row], *(self.others.parsed[other] for other in extra)
        return [self.prompt(_STREAM_PROMPT, parsed.remainder) for parsed in captions]
