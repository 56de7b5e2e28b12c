"""The losses of RoMa, VSE∞ and IAT. Row i of `rooms` and of `texts` is a pair; all are unit vectors.

`negatives` marks the pairs (i, j) that are of different physical rooms.
"""

import torch
from torch import Tensor


def robust_negative_loss(rooms: Tensor, texts: Tensor, negatives: Tensor, temperature: float, a: float = 5) -> Tensor:
    """RoMa's. It has no positive term, and eases off on negatives so similar that they are probably mislabelled."""
    logits = _masked(rooms @ texts.T / temperature, negatives)
    rest = (1 - torch.stack([logits.softmax(1), logits.T.softmax(1)])).clamp(min=1e-7)
    return (-a * rest ** (1 / a) * rest.log() * negatives).sum() / max(len(rooms) - 1, 1)


def hinge_loss(rooms: Tensor, texts: Tensor, negatives: Tensor, hardest: bool, margin: float = 0.2) -> Tensor:
    """VSE∞'s, both ways: summed over negatives, or on the hardest alone."""
    scores = rooms @ texts.T
    costs = (margin + torch.stack([scores, scores.T]) - scores.diagonal()[:, None]).clamp(min=0) * negatives
    return (costs.amax(2) if hardest else costs).sum()


def discriminability_loss(rooms: Tensor, texts: Tensor, negatives: Tensor, temperature: float) -> Tensor:
    logits = _masked(rooms @ texts.T / temperature, negatives)
    return -(logits.log_softmax(1).trace() + logits.T.log_softmax(1).trace()) / 2


def diversity_loss(texts: Tensor, negatives: Tensor, temperature: float, threshold: float = 0.05) -> Tensor:
    """Pushes apart the texts of different rooms, less so those that are suspiciously alike."""
    alike = _masked(texts @ texts.T / temperature, negatives).softmax(1)
    weight = torch.exp(-5 * (alike.detach() - threshold).clamp(min=0))
    return -(weight * (1 - alike).clamp(min=1e-7).log() * negatives).sum()


def _masked(logits: Tensor, negatives: Tensor) -> Tensor:
    paired = torch.eye(len(logits), dtype=torch.bool, device=logits.device)
    return logits.float().masked_fill(~(negatives | paired), -torch.inf)
