"""A task pairs a model with its data and its loss. The loop stays outside."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.distributed
from torch import nn

from indexing.digests import digest_of
from zoo.model import ZooModel


@dataclass(frozen=True)
class Batch:
    """This process's share of one step."""

    rows: np.ndarray  # which examples
    draws: np.ndarray  # a number in [0, 1) per example, for choices that must not depend on the number of processes
    offset: int = 0  # where its rows start among those of all processes, which is the order that `gather` gives
    epoch: int = 0
    step: int = 0
    seed: int = 0  # the same in every process, and new at each step


class Task(nn.Module, ABC):
    """Parameters that require gradients learn, the model's and the task's own alike."""

    def __init__(self, model: ZooModel) -> None:
        super().__init__()
        self.model: Any = model

    @abstractmethod
    def __len__(self) -> int:
        """Examples in an epoch."""

    @abstractmethod
    def forward(self, batch: Batch) -> torch.Tensor:
        """The mean loss of the batch."""

    def examples_digest(self) -> str:
        """Changes when the examples do, so that a run never resumes on other data."""
        return digest_of(len(self))

    def order(self, random: np.random.Generator, batch_size: int) -> np.ndarray:
        """An epoch's `len(self)` rows, which the loop cuts into batches."""
        return random.permutation(len(self))

    def validate(self) -> dict[str, float]:
        """Scores after an epoch, from the main process alone. The weights with the highest first score are kept."""
        return {}

    def finish(self, scores: dict[str, float]) -> None:
        """The last word on the model before it is saved. `scores` are those of the epoch that was kept."""

    def rate_factors(self) -> dict[str, float]:
        """Multiples of the learning rate, by the start of a parameter's name in the task."""
        return {}


def gather(tensor: torch.Tensor) -> torch.Tensor:
    """Every process's rows, joined, with gradients: negatives come from the whole batch."""
    if not torch.distributed.is_initialized():
        return tensor
    return _Gather.apply(tensor.contiguous())


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tensor: torch.Tensor) -> torch.Tensor:
        parts = [torch.empty_like(tensor) for _ in range(torch.distributed.get_world_size())]
        torch.distributed.all_gather(parts, tensor)
        return torch.cat(parts)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        total = gradient.contiguous().clone()
        torch.distributed.all_reduce(total)
        return total.chunk(torch.distributed.get_world_size())[torch.distributed.get_rank()]
