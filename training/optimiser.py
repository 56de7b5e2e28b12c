"""AdamW and its learning-rate schedules."""

import math

import torch

from training.recipe import Settings
from training.task import Task

_ONE_CYCLE_RISE = 0.05


def build_optimiser(task: Task, settings: Settings) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    factors = task.rate_factors()
    for name, parameter in task.named_parameters():
        if parameter.requires_grad:
            factor = next((value for prefix, value in factors.items() if name.startswith(prefix)), 1.0)
            decay = settings.weight_decay if settings.decay_biases or parameter.ndim > 1 else 0.0
            groups.setdefault((factor, decay), []).append(parameter)
    listed = [
        {"params": members, "factor": factor, "weight_decay": decay} for (factor, decay), members in groups.items()
    ]
    return torch.optim.AdamW(listed, settings.lr, settings.betas, settings.eps, fused=True)


def learning_rate(settings: Settings, step: int, total_steps: int, epoch: int) -> float:
    """A function of the step alone, so that a resumed run needs no scheduler state."""
    warmup = settings.warmup_steps
    if settings.schedule == "one-cycle":
        warmup = warmup or math.ceil(_ONE_CYCLE_RISE * total_steps)
    if step < warmup:
        return settings.lr * (step + 1) / warmup
    if settings.schedule in ("cosine", "one-cycle"):
        return settings.lr * (1 + math.cos(math.pi * (step - warmup) / (total_steps - warmup))) / 2
    return settings.lr / 10 if settings.schedule == "step" and epoch >= settings.decay_epoch else settings.lr
