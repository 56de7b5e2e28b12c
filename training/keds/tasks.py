"""The losses of Pic2Word and of KEDs' streams, and a warm start that needs no text tower."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy, mse_loss, normalize

from training.keds.corpus import Corpus, neighbours_once
from training.keds.packing import training_features
from training.keds.settings import KedsSettings
from training.keds.subjects import Parsed, new_words
from training.task import Batch, Task, gather
from zoo.methods.keds.model import Keds
from zoo.methods.keds.neighbours import Neighbours
from zoo.methods.pic2word.model import PseudoWordModel
from zoo.methods.pic2word.prompts import PLAIN_PROMPT, Prompt


class PseudoWordTask(Task):
    """Trains Pic2Word, or a KEDs model that has one stream."""

    def __init__(self, model: PseudoWordModel, corpus: Corpus) -> None:
        super().__init__(model)
        model.backbone.requires_grad_(False)
        self.corpus = corpus
        if isinstance(model, Keds):
            searches = model.lookup.images, model.lookup.texts
            self.neighbours = [neighbours_once(corpus.images, among, model.neighbours) for among in searches]

    def __len__(self) -> int:
        return len(self.corpus)

    def words(self, rows: np.ndarray) -> torch.Tensor:
        """[batch, word count, token width]"""
        features = self.corpus.tensor(self.corpus.images[rows])
        if not isinstance(self.model, Keds):
            return self.model.pseudo_words(features)[0]
        (stream,) = self.model.streams.values()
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
        self.own, self.others, self.settings = own, others, settings
        self.pools = neighbours_once(
            own.features.rows, others.features, max(settings.extra_pool, settings.extra_captions)
        )

    def forward(self, batch: Batch) -> torch.Tensor:
        pools = self.pools[batch.rows]
        count = min(self.settings.extra_captions, pools.shape[1])
        starts = (batch.draws * (pools.shape[1] - count + 1)).astype(int)
        extra = np.take_along_axis(pools, starts[:, None] + np.arange(count), axis=1)
        prompts = [self._prompts(row, others) for row, others in zip(batch.rows, extra, strict=True)]
        features = training_features(self.model.backbone, prompts, self.words(batch.rows))
        own = self.own.features.take(torch.from_numpy(batch.rows[:, None]))
        losses = 1 - (features * torch.cat([own, self.others.features.take(torch.from_numpy(extra))], dim=1)).sum(-1)
        return losses[:, 0].mean() + self.settings.extra_weight * losses[:, 1:].mean()

    def _prompts(self, row: int, extra: np.ndarray) -> list[Prompt]:
        own = self.own.parsed[row]
        remainders = [
            new_words(parsed.caption, own.caption) if self.settings.titles and parsed.is_title else parsed.remainder
            for parsed in (own, *(self.others.parsed[other] for other in extra))
        ]
        return [self.prompt(self.settings.stream_prompt, remainder) for remainder in remainders]


class WarmStartTask(PseudoWordTask):
    """Pseudo-words learn the token embeddings of their caption's words, at a hundredth of a real step's cost.

    `spans` gives each pseudo-word a slice of the caption's words, such as `-2:` for the last two.
    """

    def __init__(self, model: PseudoWordModel, corpus: Corpus, spans: Sequence[slice]) -> None:
        super().__init__(model, corpus)
        self.spans = spans
        self._targets: dict[int, torch.Tensor] = {}

    def forward(self, batch: Batch) -> torch.Tensor:
        return mse_loss(self.words(batch.rows).float(), torch.stack([self._target(row) for row in batch.rows]))

    def _target(self, row: int) -> torch.Tensor:
        if row not in self._targets:
            words = self.corpus.captions[row].strip(" .").split() or ["."]
            phrases = [self.prompt("* {text}", " ".join(words[span] or words)).after for span in self.spans]
            embeddings = [self.model.backbone.embed(np.array(tokens, np.int64)) for tokens in phrases]
            # Divided so, a sum of unrelated embeddings is as long as one.
            self._targets[row] = torch.stack([found.sum(dim=0) / max(1, len(found)) ** 0.5 for found in embeddings])
        return self._targets[row]
