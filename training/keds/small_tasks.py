"""What the CPU recipes add to the papers' losses, to get the most from a few thousand passes of the text tower."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import kl_div, mse_loss, normalize

from indexing.errors import InputError
from training.keds.corpus import Corpus, neighbours_once
from training.keds.packing import training_features
from training.keds.settings import KedsSettings
from training.keds.subjects import new_words
from training.keds.tasks import Captions, PseudoWordTask
from training.task import Batch
from zoo.methods.keds.model import Keds
from zoo.methods.keds.pairs import sample_rows
from zoo.methods.pic2word.model import PseudoWordModel, query

_FILLERS = ("a", "new")  # with them, KEDs starts from "a photo of a new *"
_RANKED_IMAGES = 16_384
_QUERY_SCALE = 40.0  # lower than the backbone's: a query that holds an image spreads its cosines wider than a text
_SHORT_CHANGE = 2  # words


class WarmStartTask(PseudoWordTask):
    """The mapper learns the token embeddings of each image's caption, which needs no text tower.

    KEDs' attention stacks are set to write harmless words, from which training moves them.
    """

    def __init__(self, model: PseudoWordModel, corpus: Corpus) -> None:
        super().__init__(model, corpus)
        self._targets: dict[int, torch.Tensor] = {}
        for stream in self._streams:
            for stack, filler in zip((stream.image_stack, stream.caption_stack), _FILLERS, strict=True):
                stack.output.weight.detach().zero_()
                stack.output.bias.detach().copy_(self._as_one_token(filler))

    def forward(self, batch: Batch) -> torch.Tensor:
        for row in set(batch.rows.tolist()) - self._targets.keys():
            self._targets[row] = self._as_one_token(self.corpus.captions[row].strip(" .") or ".")
        (owner,) = self._streams or [self.model]
        words = owner.mapper(self.corpus.tensor(self.corpus.images[batch.rows]))
        return mse_loss(words.float(), torch.stack([self._targets[row] for row in batch.rows.tolist()]))

    @property
    def _streams(self) -> list:
        return list(self.model.streams.values()) if isinstance(self.model, Keds) else []

    def _as_one_token(self, text: str) -> torch.Tensor:
        """Divided so, a sum of unrelated embeddings is as long as one."""
        tokens = self.prompt("* {text}", text).after
        return self.model.backbone.embed(np.array(tokens, np.int64)).sum(dim=0) / max(1, len(tokens)) ** 0.5


class _Change(NamedTuple):
    caption: int
    text: str
    cost: float  # the lowest are trained on


class RankingTask(PseudoWordTask):
    """The text stream, where "reads like a caption" means "ranks the training images as that caption does".

    A cosine would spend the steps on what no image shows, such as spelling. The target is still a caption's feature.
    """

    def __init__(self, model: Keds, corpus: Corpus, captions: Captions, settings: KedsSettings) -> None:
        if len(corpus) < 2:
            raise InputError("the ranking loss needs at least two image-caption pairs")
        super().__init__(model, corpus)
        self.captions, self.count = captions, settings.extra_captions
        self.pools = neighbours_once(captions.features.rows, captions.features, settings.extra_pool)
        self.ranked = sample_rows(len(corpus), _RANKED_IMAGES, settings.seed)
        self.images = normalize(corpus.tensor(corpus.images[self.ranked]), dim=-1)

    def forward(self, batch: Batch) -> torch.Tensor:
        model, rows = self.model, batch.rows
        changes = [self._changes(row, np.random.default_rng([batch.seed, row])) for row in rows]
        prompts = [[self.prompt(model.prompt, text) for text in ("", *(one.text for one in own))] for own in changes]
        features = training_features(model.backbone, prompts, self.words(rows))
        references, edit = self.corpus.tensor(self.corpus.images[rows]), model.record.config.get("edit") or {}
        captions = self.captions.features.take(torch.tensor([[one.caption for one in own] for own in changes]))
        itself = torch.from_numpy(rows[:, None, None] == self.ranked).to(references.device)
        with torch.autocast(references.device.type, enabled=False):
            plain, *changed = features.unbind(dim=1)
            queries = [query(references, torch.stack([each, plain])[:, None], [1.0], **edit) for each in changed]
            found, wanted = (
                (vectors @ self.images.T).masked_fill(itself, -1e4).flatten(0, 1).log_softmax(dim=-1)
                for vectors in (_QUERY_SCALE * torch.stack(queries, dim=1), model.backbone.logit_scale * captions)
            )
            return kl_div(found, wanted, reduction="batchmean", log_target=True)

    def _changes(self, row: int, random: np.random.Generator) -> list[_Change]:
        changes = [self._change(row, other, random) for other in random.permutation(self.pools[row]).tolist()]
        return sorted(changes, key=lambda change: change.cost)[: self.count]

    def _change(self, row: int, other: int, random: np.random.Generator) -> _Change:
        """A sentence gives its remainder. A title is all subject, so it gives the words that the image's own lacks."""
        own, parsed = self.captions.parsed[row].caption, self.captions.parsed[other]
        if not parsed.is_title:
            return _Change(other, parsed.remainder, 0)
        new, old = new_words(parsed.caption, own), new_words(own, parsed.caption)
        words = [*new, "instead of", *old] if new and old and random.random() < 0.5 else new
        return _Change(other, " ".join(words), max(len(new), len(old), _SHORT_CHANGE) if new else np.inf)
