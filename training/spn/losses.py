"""The contrastive losses of both stages. Queries and images are unit vectors; an image may have several."""

from collections.abc import Callable
from enum import IntFlag

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from indexing.search import cosine_scores
from training.task import Batch, gather


class Replaced(IntFlag):
    """What an in-batch negative takes from another triplet. The 15 negative types are the sums of these."""

    REFERENCE = 1
    TEXT = 2
    TARGET = 4
    QUERY = 8


def in_batch_loss(
    queries: torch.Tensor,
    targets: torch.Tensor,
    tau: float | torch.Tensor,
    offset: int = 0,
    negative_type: int = Replaced.TARGET,
    recompose: Callable[[Replaced], torch.Tensor] | None = None,
) -> torch.Tensor:
    """The mean of one cross-entropy per kind of negative, each over the triplets of all processes.

    `recompose(part)` gives [own triplets, all triplets, width]: query i with that part taken from triplet j.
    """
    labels = torch.arange(len(queries), device=queries.device) + offset
    losses = []
    for part in Replaced(negative_type):
        if part is Replaced.TARGET:
            scores = _scores(queries, gather(targets))
        elif part is Replaced.QUERY:
            scores = _scores(gather(queries), targets).T
        else:
            assert recompose
            scores = _scores_by_row(recompose(part), targets)
        losses.append(cross_entropy(scores / tau, labels))
    return torch.stack(losses).mean()


def bank_loss(
    queries: torch.Tensor,
    bank: torch.Tensor,
    targets: torch.Tensor,
    tau: float | torch.Tensor,
    negatives: torch.Tensor | None = None,
) -> torch.Tensor:
    """Each query against every row of the bank, its own reference included, or against its row of `negatives`."""
    scores = _scores(queries, bank)
    if negatives is None:
        return cross_entropy(scores / tau, targets)
    chosen = scores.gather(1, torch.cat([targets[:, None], negatives], dim=1))
    return cross_entropy(chosen / tau, torch.zeros_like(targets))


def sample_negatives(targets: np.ndarray, bank_size: int, count: int, batch: Batch) -> np.ndarray:
    """[queries, count] distinct bank rows, none a query's own target: each takes a stretch of one shuffled ring."""
    random, others = np.random.default_rng(batch.seed), bank_size - 1
    ring = random.permutation(others)
    starts = (random.random(batch.offset + len(targets))[batch.offset :] * others).astype(np.int64)
    rows = ring[(starts[:, None] + np.arange(min(count, others))) % others]
    return rows + (rows >= targets[:, None])


def _scores(queries: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
    """In full precision: at tau 0.01, rounding a cosine to bf16 moves its logit by up to 0.2."""
    with torch.autocast(queries.device.type, enabled=False):
        return cosine_scores(queries.float(), images.float())


def _scores_by_row(queries: torch.Tensor, images: torch.Tensor) -> torch.Tensor:
    """[i, j] from queries [i, j, width] and image i."""
    with torch.autocast(queries.device.type, enabled=False):
        vectors = images.float().reshape(len(images), -1, images.shape[-1])
        return (queries.float() @ vectors.mT).amax(dim=2)
