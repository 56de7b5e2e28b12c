"""The one training loop, on accelerate: mixed precision, several processes, trackers and exact resume."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import DistributedDataParallelKwargs, InitProcessGroupKwargs, broadcast_object_list

from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.progress import notice, progress
from training.optimiser import build_optimiser, learning_rate
from training.recipe import Settings
from training.run_state import STATE, RunState, check_same_run
from training.task import Batch, Task
from zoo.checkpoint import CARD, CONFIG, WEIGHTS, read_record, save_model
from zoo.compute import Compute

# Settings that may differ when a run resumes, since the result does not depend on them.
_INCIDENTAL = ("out", "device", "tracker", "save_seconds")
_PATIENCE = timedelta(hours=24)  # the other processes wait while the main one encodes a data set or validates
_SAVING_SHARE = 0.05  # of a run's time, at most


def train(build_task: Callable[[Compute], Task], settings: Settings) -> Path:
    """Train the task and leave its model as a checkpoint in `settings.out`.

    Called again with the same settings, it resumes an unfinished run and leaves a finished one alone.
    """
    if (out := settings.out) is None:
        raise InputError("give --out, the folder for the run")
    given = {key: value for key, value in settings.as_json().items() if key not in _INCIDENTAL}
    identity = {key: _portable(value) for key, value in given.items()}
    files = digest_of({key: value for key, value in given.items() if value != identity[key]})
    if (out / CONFIG).exists():
        check_same_run(out, read_record(out).training, identity, files)
        (out / STATE).unlink(missing_ok=True)
        notice(f"{out} is already trained")
        return out
    if not (out / STATE).exists() and ((out / CARD).exists() or (out / WEIGHTS).exists()):
        raise InputError(f"{out} holds a {CARD} or {WEIGHTS} that the run would replace: choose another --out")
    state = RunState.open(out, identity, files)
    out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should fail before the work, not after
    accelerator = _accelerator(settings, out)
    torch.manual_seed(settings.seed)
    with accelerator.local_main_process_first():  # the others then find its frozen features cached
        device = "cpu" if accelerator.device.type == "cpu" else settings.device or str(accelerator.device)
        task = build_task(Compute.choose(device))
    _Run(task, settings, accelerator, state, out).finish()
    return out


def _portable(value: Any) -> Any:
    """Cards get published, so they name a local file without the folders above it."""
    if isinstance(value, list):
        return [_portable(entry) for entry in value]
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith("..")):
        return Path(value).name
    return value


def _accelerator(settings: Settings, out: Path) -> Accelerator:
    on_cpu = Compute.choose(settings.device).device == "cpu"
    precision: str = settings.precision
    if precision == "auto":
        precision = "no" if on_cpu else "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    AcceleratorState._reset_state()  # or a second run in this process could not choose another precision
    try:
        accelerator = Accelerator(
            cpu=on_cpu,
            mixed_precision=precision,
            device_placement=False,
            log_with=settings.tracker,
            project_dir=out,
            kwargs_handlers=[
                DistributedDataParallelKwargs(find_unused_parameters=True),
                InitProcessGroupKwargs(backend=None, timeout=_PATIENCE),
            ],
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    if settings.tracker and not accelerator.log_with:
        raise InputError(f"the tracker {settings.tracker} is not installed")
    return accelerator


class _Run:
    def __init__(self, task: Task, settings: Settings, accelerator: Accelerator, state: RunState, out: Path) -> None:
        self.task, self.settings, self.accelerator, self.state, self.out = task, settings, accelerator, state, out
        processes = accelerator.num_processes
        self.batch_size = min(settings.batch_size, len(task)) // processes * processes
        if self.batch_size < 1:
            raise InputError(f"{len(task)} examples in batches of {settings.batch_size} leave nothing to train on")
        self.steps_per_epoch = len(task) // self.batch_size  # the last partial batch is dropped
        self.total_steps = min(self.steps_per_epoch * settings.epochs, settings.max_steps or 2**62)
        self.optimiser = build_optimiser(task, settings)
        if state.step and state.examples != len(task):
            raise InputError(f"{out} holds a run on {state.examples} examples, not {len(task)}: choose another --out")
        state.examples = len(task)
        if state.step:
            notice(f"Resuming {out} at step {state.step}")
            task.load_state_dict(state.weights, strict=False)
            self.optimiser.load_state_dict(state.optimiser)
            if accelerator.scaler and state.scaler:
                accelerator.scaler.load_state_dict(state.scaler)
        self.prepared_task, self.prepared_optimiser = accelerator.prepare(task, self.optimiser)

    def finish(self) -> None:
        state, due = self.state, time.monotonic() + self.settings.save_seconds
        self.accelerator.init_trackers("logs", {key: str(value) for key, value in state.settings.items()})
        self.task.train()
        with progress(f"Training {self.out.name}", self.total_steps, state.step) as advance:
            for batch in self._batches():
                self._learn(batch)
                if state.step % self.steps_per_epoch == 0 or state.step == self.total_steps:
                    self._end_epoch()
                if (start := time.monotonic()) >= due:
                    self._save_state()
                    if seconds := self.settings.save_seconds:  # a large model's state takes long to write
                        due = start + max(seconds, (time.monotonic() - start) / _SAVING_SHARE)
                advance(1)
        self._save_state()
        self.task.load_state_dict(state.best_weights, strict=False)
        self.task.eval()
        self.task.finish(state.best_scores)
        if self.accelerator.is_main_process:
            self._save_checkpoint()
        self.accelerator.wait_for_everyone()
        for tracker in self.accelerator.trackers:
            tracker.finish()

    def _batches(self) -> Iterator[Batch]:
        """Every random choice derives from the seed and the step, which is all that resuming needs."""
        share = self.batch_size // self.accelerator.num_processes
        offset = share * self.accelerator.process_index
        for epoch in range(self.state.step // self.steps_per_epoch, math.ceil(self.total_steps / self.steps_per_epoch)):
            random = np.random.default_rng([self.settings.seed, epoch])
            rows = self.task.order(random, self.batch_size)
            draws = random.random(len(rows))
            for step in range(self.state.step, min((epoch + 1) * self.steps_per_epoch, self.total_steps)):
                start = step % self.steps_per_epoch * self.batch_size + offset
                seed = int(digest_of(self.settings.seed, step)[:8], 16)
                yield Batch(rows[start : start + share], draws[start : start + share], offset, epoch, step, seed)

    def _learn(self, batch: Batch) -> None:
        torch.manual_seed(batch.seed + batch.offset)
        rate = learning_rate(self.settings, batch.step, self.total_steps, batch.epoch)
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["factor"]
        loss = self.prepared_task(batch)
        self.accelerator.backward(loss)
        if self.settings.clip_norm:
            self.accelerator.clip_grad_norm_(self.task.parameters(), self.settings.clip_norm)
        self.prepared_optimiser.step()
        self.prepared_optimiser.zero_grad()
        mean_loss = float(self.accelerator.reduce(loss.detach(), "mean"))
        if not math.isfinite(mean_loss) and not self.accelerator.scaler:  # in fp16 such a step is skipped
            raise InputError(f"the loss became {mean_loss} at step {batch.step}: try a lower --lr")
        self.state.step += 1
        self.state.losses.append(mean_loss)
        self.accelerator.log({"loss": mean_loss, "lr": rate}, step=self.state.step)

    def _end_epoch(self) -> None:
        state = self.state
        scores: dict[str, float] = {}
        if self.accelerator.is_main_process:
            self.task.eval()
            with torch.no_grad():
                scores = {name: float(score) for name, score in self.task.validate().items()}
            self.task.train()
        (scores,) = broadcast_object_list([scores])
        state.history.append({"loss": float(np.mean(state.losses)), **scores})
        state.losses = []
        if scores:
            self.accelerator.log(scores, step=state.step)
            if self.accelerator.is_main_process:
                figures = ", ".join(f"{name} {value:.3f}" for name, value in state.history[-1].items())
                notice(f"Epoch {len(state.history)}: {figures}")
            deciding = next(iter(scores))
            if scores[deciding] > state.best_scores.get(deciding, -math.inf):
                state.best_scores, state.best_weights = scores, self._weights()

    def _weights(self) -> dict[str, torch.Tensor]:
        """A copy of what training changes."""
        tensors = self.task.state_dict(keep_vars=True).items()
        changing = {key: t for key, t in tensors if t.requires_grad or not isinstance(t, torch.nn.Parameter)}
        return {key: tensor.detach().to("cpu", copy=True) for key, tensor in changing.items()}

    def _save_state(self) -> None:
        if self.accelerator.is_main_process:
            scaler = self.accelerator.scaler.state_dict() if self.accelerator.scaler else {}
            replace(self.state, weights=self._weights(), optimiser=self.optimiser.state_dict(), scaler=scaler).save(
                self.out
            )

    def _save_checkpoint(self) -> None:
        model, state = self.task.model, self.state
        facts = {"settings": state.settings, "files": state.files, "steps": state.step, "epochs": state.history}
        name = self.settings.name or f"{model.record.architecture}.{self.out.resolve().name.replace('.', '-')}"
        model.record = replace(model.record, name=name, training={**model.record.training, **facts})
        save_model(model, self.out, self.settings.half)
        (self.out / STATE).unlink()
