"""Sets up accelerate from a run's settings."""

import atexit
import os
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import DistributedDataParallelKwargs, InitProcessGroupKwargs, broadcast_object_list

from indexing.errors import InputError, first_line
from training.recipe import Settings
from zoo.compute import Compute

_PATIENCE = timedelta(hours=24)  # the other processes wait while the main one encodes a data set or validates


def start_accelerator(settings: Settings, logs: Path) -> tuple[Accelerator, Compute]:
    """With the device on which this process builds its task."""
    compute = Compute.choose(settings.device)
    AcceleratorState._reset_state()  # or a second run in this process could not choose another precision
    try:
        accelerator = Accelerator(
            cpu=compute.device == "cpu",
            mixed_precision=_precision(settings, compute),
            device_placement=False,
            log_with=settings.tracker,
            project_dir=logs,
            kwargs_handlers=[
                DistributedDataParallelKwargs(find_unused_parameters=True),
                InitProcessGroupKwargs(backend=None, timeout=_PATIENCE),
            ],
        )
    except ValueError as error:
        raise InputError(first_line(error)) from error
    if settings.tracker and not accelerator.log_with:
        raise InputError(f"the tracker {settings.tracker} is not installed")
    if accelerator.num_processes > 1:
        atexit.register(accelerator.state.destroy_process_group)
        compute = compute if compute.device == "cpu" else Compute(str(accelerator.device))
    return accelerator, compute


def from_main[Result](accelerator: Accelerator, work: Callable[[], Result]) -> Result:
    """Only the main process works. Every process gets its result or its error, so no disk need be shared."""
    outcome: list[Any] = [None, None]
    if accelerator.is_main_process:
        try:
            outcome[0] = work()
        except (InputError, OSError) as error:
            outcome[1] = error
    result, failure = broadcast_object_list(outcome)
    if failure:
        raise failure
    return result


def _precision(settings: Settings, compute: Compute) -> str:
    if settings.precision != "auto":
        return settings.precision
    if (launched := os.environ.get("ACCELERATE_MIXED_PRECISION", "no")) != "no":  # accelerate launch's own option
        return launched
    if not compute.device.startswith("cuda"):
        return "no"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
