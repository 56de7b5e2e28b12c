"""Pic2Word, and what it shares with KEDs: composing a query from pseudo-words and a text."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.functional import normalize

from indexing.errors import InputError
from zoo.composed import BackboneModel, ComposedModel
from zoo.compute import Compute
from zoo.methods.pic2word.prompts import COMPOSING_PROMPT, PLAIN_PROMPT, Prompt, prompt_features
from zoo.records import ModelRecord


class Mapper(nn.Module):
    """From an image feature to a token embedding."""

    def __init__(self, width: int, middle: int, token_width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(inputs, middle), nn.Dropout(0.1), nn.ReLU()) for inputs in (width, middle)
        )
        self.fc_out = nn.Linear(middle, token_width)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            features = layer(features)
        return self.fc_out(features)


class PseudoWordModel(BackboneModel):
    """The query is the feature of the record's `prompt`, as in the papers.

    A record with `edit` instead moves the reference's own feature by what the text changes in the prompt's:
    reference + weight * (prompt with the text - origin * prompt without it).
    """

    word_count: int
    prepare_texts = ComposedModel.prepare_texts  # a text is only ever read together with its reference

    @property
    def prompt(self) -> str:
        return self.record.config.get("prompt", COMPOSING_PROMPT)

    @property
    def edits(self) -> bool:
        return bool(self.record.config.get("edit"))

    @abstractmethod
    def pseudo_words(self, references: torch.Tensor) -> torch.Tensor:
        """[streams, batch, word_count, token width]"""

    def fits(self, text: str) -> bool:
        tokenizer = self.backbone.tokenizer
        return len(Prompt.of(tokenizer, self.prompt, text)) + self.word_count <= tokenizer.room

    def prompts(self, texts: Sequence[str], template: str | None = None, verbatim: bool = False) -> list[Prompt]:
        """`verbatim` texts are whole prompts, such as `a cartoon of *`."""
        if verbatim:
            return [Prompt.of(self.backbone.tokenizer, text) for text in texts]
        if "{text}" not in str(template := template or self.prompt):
            raise InputError(f"the prompt {template!r} needs {{text}} where the change goes")
        return [Prompt.of(self.backbone.tokenizer, template, text) for text in texts]

    def read(self, words: torch.Tensor, prompts: Sequence[Prompt], plain_too: bool) -> torch.Tensor:
        """Unit features [1 or 2, streams, batch, width]: of the prompts, then of the plain prompt if asked."""
        streams, batch = words.shape[:2]
        plain = [Prompt.of(self.backbone.tokenizer, PLAIN_PROMPT)] * (streams * batch if plain_too else 0)
        rows = words.flatten(0, 1).repeat(1 + plain_too, 1, 1)
        return prompt_features(self.backbone, [*prompts] * streams + plain, rows).unflatten(0, (-1, streams, batch))

    def _compose(
        self, references: torch.Tensor, words: torch.Tensor, shares: Sequence[float], prompts: list[Prompt], edit: bool
    ) -> torch.Tensor:
        weights = self.record.config["edit"] if edit and self.edits else {}
        return query(references, self.read(words, prompts, bool(weights)), shares, **weights)


def query(
    references: torch.Tensor, features: torch.Tensor, shares: Sequence[float], weight: float = 0, origin: float = 0
) -> torch.Tensor:
    """From what `read` gives and each stream's share. Without a weight it is the papers' query."""
    mixed = normalize(torch.einsum("s,psbw->pbw", features.new_tensor(shares), features), dim=-1)
    if not weight:
        return mixed[0]
    return normalize(normalize(references, dim=-1) + weight * (mixed[0] - origin * mixed[1]), dim=-1)


class Pic2Word(PseudoWordModel):
    word_count = 1

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        self.mapper = Mapper(self.backbone.width, record.config.get("middle", 512), self.backbone.token_width)

    def pseudo_words(self, references: torch.Tensor) -> torch.Tensor:
        return self.mapper(references)[None, :, None]

    def compose(
        self,
        references: torch.Tensor,
        texts: Sequence[str],
        prompt: str | None = None,
        verbatim: bool = False,
        edit: bool = True,
    ) -> torch.Tensor:
        prompts = self.prompts(texts, prompt, verbatim)
        return self._compose(references, self.pseudo_words(references), [1.0], prompts, edit)
