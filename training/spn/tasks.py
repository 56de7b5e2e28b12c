"""SPN's two stages as tasks over any composed model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn
from torch.nn.functional import normalize

from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.search import unit_vectors
from training.spn.features import SomeRows
from training.spn.losses import Replaced, bank_loss, in_batch_loss, sample_negatives
from training.task import Batch, Task, gather
from zoo.composed import ComposedModel


@dataclass(frozen=True, eq=False)
class Triplets:
    """Row-aligned references and targets, as rows of a pool of images, and each triplet's wordings."""

    references: np.ndarray
    targets: np.ndarray
    wordings: Sequence[Sequence[str]]

    def __len__(self) -> int:
        return len(self.targets)

    def texts(self, rows: np.ndarray, draws: np.ndarray) -> list[str]:
        """One wording for each of these triplets."""
        choices = (self.wordings[row] for row in rows.tolist())
        return [texts[int(draw * len(texts))] for texts, draw in zip(choices, draws.tolist(), strict=True)]


class TripletTask(Task):
    """`features` are the gallery encoder's raw outputs for the pool; `reference_features`, indexed by the same rows,
    are needed only if the model reads something else of a reference."""

    def __init__(
        self,
        model: ComposedModel,
        triplets: Triplets,
        features: np.ndarray,
        reference_features: np.ndarray | SomeRows | None = None,
        *,
        tau: float,
        learn_tau: bool = False,
        dropout: bool = True,
        validate: Callable[[], dict[str, float]] = dict,
        finish: Callable[[dict[str, float]], object] = dict,
    ) -> None:
        super().__init__(model)
        self.triplets, self.features, self.dropout = triplets, features, dropout
        self._validate, self._finish = validate, finish
        self.reference_features = features if reference_features is None else reference_features
        self._tau = nn.Parameter(self.tensor(np.array(tau, np.float32)), requires_grad=learn_tau)
        model.prepare_texts([text for texts in triplets.wordings for text in texts])

    def __len__(self) -> int:
        return len(self.triplets)

    def examples_digest(self) -> str:
        triplets = self.triplets
        wordings = [list(texts) for texts in triplets.wordings]
        return digest_of(triplets.references.tolist(), triplets.targets.tolist(), wordings, len(self.features))

    @property
    def tau(self) -> torch.Tensor:
        return self._tau.clamp(min=1e-3)  # a learned temperature must not cross zero

    def validate(self) -> dict[str, float]:
        return self._validate()

    def finish(self, scores: dict[str, float]) -> None:
        self._finish(scores)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.dropout)

    def references(self, rows: np.ndarray) -> torch.Tensor:
        return self.tensor(self.reference_features[self.triplets.references[rows]]).float()

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.model.compute.device)


class InBatchTask(TripletTask):
    """Stage 1 on frozen image features: the other triplets of the batch, in every process, are the negatives."""

    def __init__(self, *arguments: Any, negative_type: int = Replaced.TARGET, **options: Any) -> None:
        if not 1 <= negative_type <= 15:
            raise InputError(f"the negative type must be from 1 to 15, not {negative_type}")
        super().__init__(*arguments, **options)
        self.negative_type = negative_type

    def forward(self, batch: Batch) -> torch.Tensor:
        references, targets = self.images(batch.rows)
        return self.loss(batch, references, self.triplets.texts(batch.rows, batch.draws), normalize(targets, dim=-1))

    def images(self, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """The raw features of these triplets' references and targets."""
        return self.references(rows), self.tensor(self.features[self.triplets.targets[rows]]).float()

    def loss(self, batch: Batch, references: torch.Tensor, texts: list[str], targets: torch.Tensor) -> torch.Tensor:
        return self.contrast(batch, self.model.compose(references, texts), references, texts, targets)

    def contrast(
        self, batch: Batch, queries: torch.Tensor, references: torch.Tensor, texts: list[str], targets: torch.Tensor
    ) -> torch.Tensor:
        recompose = partial(self._recompose, batch, references, texts)
        return in_batch_loss(queries, targets, self.tau, batch.offset, self.negative_type, recompose)

    def _recompose(self, batch: Batch, references: torch.Tensor, texts: list[str], part: Replaced) -> torch.Tensor:
        """Every pairing in one call. A CLIP-like backbone encodes each distinct text once."""
        if part is Replaced.REFERENCE:
            others = gather(references)
            paired = others.expand(len(texts), *others.shape).flatten(0, 1)
            queries = self.model.compose(paired, [text for text in texts for _ in range(len(others))])
        else:
            rows, draws = (gather(self.tensor(array)).cpu().numpy() for array in (batch.rows, batch.draws))
            paired = references.repeat_interleave(len(rows), dim=0)
            queries = self.model.compose(paired, self.triplets.texts(rows, draws) * len(texts))
        return queries.unflatten(0, (len(texts), -1))


class BankTask(TripletTask):
    """Stage 2: every row of `features` is a negative, or `negatives` random ones for each query.

    Rows that no triplet names are extra negatives. The bank stays on the device, and no image is read.
    """

    def __init__(self, *arguments: Any, negatives: int | None = None, **options: Any) -> None:
        if negatives is not None and negatives < 1:
            raise InputError(f"the number of sampled negatives must be at least 1, not {negatives}")
        super().__init__(*arguments, **options)
        self.negatives, self.bank = negatives, unit_vectors(self.features, self.model.compute.device)

    def forward(self, batch: Batch) -> torch.Tensor:
        queries = self.model.compose(self.references(batch.rows), self.triplets.texts(batch.rows, batch.draws))
        targets, sampled = self.triplets.targets[batch.rows], None
        if self.negatives:
            sampled = self.tensor(sample_negatives(targets, len(self.bank), self.negatives, batch))
        return bank_loss(queries, self.bank, self.tensor(targets).long(), self.tau, sampled)
