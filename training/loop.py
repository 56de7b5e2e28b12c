"""The one training loop, on accelerate: mixed precision, several processes, trackers and exact resume."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.progress import notice, progress
from training.accelerator import from_main, start_accelerator
from training.optimiser import build_optimiser, learning_rate
from training.recipe import Settings
from training.run_state import STATE, RunState, open_run
from training.signals import deferred_signals
from training.task import Batch, Task
from zoo.checkpoint import save_model
from zoo.compute import Compute
from zoo.runtime import weights_fingerprint

_SAVING_SHARE = 0.05  # of a run's time, at most


def train(build_task: Callable[[Compute], Task], settings: Settings) -> Path:
    """Train the task and leave its model as a checkpoint in `settings.out`.

    Called again with the same settings, it resumes an unfinished run and leaves a finished one alone.
    """
    if (out := settings.out) is None:
        raise InputError("give --out, the folder for the run")
    accelerator, compute = start_accelerator(settings, out / "logs")
    with ExitStack() as held:
        state = from_main(accelerator, lambda: held.enter_context(open_run(out, settings)))
        if state is None:
            notice(f"{out} is already trained; to train again, choose another --out")
            return out
        torch.manual_seed(settings.seed)
        with accelerator.local_main_process_first():  # the others then find its frozen features cached
            task = build_task(compute).to(compute.device)
        _Run(task, settings, accelerator, state, out).finish()
    return out


class _Run:
    def __init__(self, task: Task, settings: Settings, accelerator: Accelerator, state: RunState, out: Path) -> None:
        self.task, self.settings, self.accelerator, self.state, self.out = task, settings, accelerator, state, out
        processes, asked = accelerator.num_processes, min(settings.batch_size, len(task))
        self.batch_size = asked // processes * processes
        if self.batch_size < 1:
            raise InputError(f"{len(task)} examples in batches of {settings.batch_size} leave nothing to train on")
        if self.batch_size < asked:
            self._say(f"Batches hold {self.batch_size} examples, so that {processes} processes get equal shares")
        self.steps_per_epoch = len(task) // self.batch_size  # the last partial batch is dropped
        self.total_steps = min(self.steps_per_epoch * settings.epochs, settings.max_steps or 2**62)
        self.optimiser = build_optimiser(task, settings)
        frozen = (parameter for parameter in task.parameters() if not parameter.requires_grad)
        inputs = weights_fingerprint(frozen, task.examples_digest(), self.batch_size)
        if state.step:
            self._resume(inputs)
        state.inputs = inputs
        self.prepared_task, self.prepared_optimiser = accelerator.prepare(task, self.optimiser)

    def finish(self) -> None:
        state, accelerator = self.state, self.accelerator
        shown = {key: str(value) for key, value in state.settings.items()}
        # After a kill, TensorBoard must forget the steps that are about to be taken again.
        accelerator.init_trackers("retrieval-zoo", shown, {"tensorboard": {"purge_step": state.step + 1}})
        try:
            with deferred_signals() as signals:
                self._take_steps(signals)
                self._write(self._save_state)
                if state.step < self.total_steps:
                    self._say(f"Stopped after step {state.step}: the same command resumes")
        finally:
            for tracker in accelerator.trackers:
                tracker.finish()
        if state.step < self.total_steps:  # the signal went to another process
            raise InputError(f"{self.out} was interrupted")
        self.task.load_state_dict(state.best_weights, strict=False)
        self.task.eval()
        self.task.finish(state.best_scores)
        self._write(self._save_checkpoint)

    def _resume(self, inputs: str) -> None:
        state = self.state
        if state.inputs != inputs:
            raise InputError(f"the data or the starting model of {self.out} has changed: choose another --out")
        self._say(f"Resuming {self.out} at step {state.step}")
        self.task.load_state_dict(state.weights, strict=False)
        if state.optimiser:
            self.optimiser.load_state_dict(state.optimiser)
        if self.accelerator.scaler and state.scaler:
            self.accelerator.scaler.load_state_dict(state.scaler)
        state.weights, state.optimiser = {}, {}

    def _take_steps(self, signals: list[int]) -> None:
        state, seconds = self.state, self.settings.save_seconds
        saved_at, pause = time.monotonic(), 0.0
        bar = progress(f"Training {self.out.name}", self.total_steps, state.step)
        self.task.train()
        with bar if self.accelerator.is_main_process else nullcontext(lambda _: None) as advance:
            for batch in self._batches():
                loss = self._learn(batch)
                ends_epoch = (batch.step + 1) % self.steps_per_epoch == 0
                due = time.monotonic() - saved_at >= max(pause, 0 if ends_epoch else seconds)
                # In one exchange, so that all processes save and stop at the same step.
                facts = torch.cat([loss[None], loss.new_tensor([len(signals), due])])
                mean_loss, stop, save = self.accelerator.reduce(facts, "mean").tolist()
                self._count(mean_loss)
                advance(1)
                if ends_epoch or state.step == self.total_steps:
                    self._end_epoch()
                if stop:
                    return
                if save and state.step < self.total_steps:
                    saved_at = time.monotonic()
                    self._write(self._save_state)
                    if seconds:  # a large model's state takes long to write
                        pause = (time.monotonic() - saved_at) / _SAVING_SHARE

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

    def _learn(self, batch: Batch) -> torch.Tensor:
        torch.manual_seed(batch.seed + batch.offset)
        rate = learning_rate(self.settings, batch.step, self.total_steps, batch.epoch)
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["factor"]
        self.accelerator.log({"lr": rate}, step=batch.step + 1)
        try:
            loss = self.prepared_task(batch)
            self.accelerator.backward(loss)
            if self.settings.clip_norm:
                self.accelerator.clip_grad_norm_(self.task.parameters(), self.settings.clip_norm)
            self.prepared_optimiser.step()
        except torch.OutOfMemoryError as error:
            raise InputError(f"a batch of {len(batch.rows)} does not fit the GPU: lower --batch-size") from error
        self.prepared_optimiser.zero_grad()
        return loss.detach().float().reshape(())

    def _count(self, loss: float) -> None:
        self.state.step += 1
        if math.isfinite(loss):
            self.state.losses.append(loss)
            self.accelerator.log({"loss": loss}, step=self.state.step)
        elif not self.accelerator.scaler:  # in fp16 such a step is skipped
            raise InputError(f"the loss became {loss} at step {self.state.step}: try a lower --lr")

    def _end_epoch(self) -> None:
        state = self.state
        if not state.losses:
            raise InputError("the loss overflowed at every step of an epoch: try --precision bf16 or a lower --lr")
        scores = from_main(self.accelerator, self._validate)
        state.history.append({"loss": float(np.mean(state.losses)), **scores})
        state.losses = []
        if scores:
            self.accelerator.log(scores, step=state.step)
            figures = ", ".join(f"{name} {value:.3f}" for name, value in state.history[-1].items())
            self._say(f"Epoch {len(state.history)}: {figures}")
            deciding = next(iter(scores))
            if scores[deciding] > state.best_scores.get(deciding, -math.inf):
                state.best_scores, state.best_weights = scores, self._weights()

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        self.task.eval()
        scores = {name: float(score) for name, score in self.task.validate().items()}
        self.task.train()
        return scores

    def _weights(self) -> dict[str, torch.Tensor]:
        """A copy of what training changes."""
        tensors = self.task.state_dict(keep_vars=True).items()
        changing = {key: t for key, t in tensors if t.requires_grad or not isinstance(t, torch.nn.Parameter)}
        return {key: tensor.detach().to("cpu", copy=True) for key, tensor in changing.items()}

    def _write(self, save: Callable[[], None]) -> None:
        try:
            from_main(self.accelerator, save)
        except OSError as error:
            cause = error.strerror or error
            raise InputError(f"cannot write to {self.out}: {cause}; once it can, the same command resumes") from error

    def _save_state(self) -> None:
        scaler = self.accelerator.scaler.state_dict() if self.accelerator.scaler else {}
        optimiser = self.optimiser.state_dict() if self.state.step < self.total_steps else {}
        replace(self.state, weights=self._weights(), optimiser=optimiser, scaler=scaler).save(self.out)

    def _save_checkpoint(self) -> None:
        model, state = self.task.model, self.state
        facts = {"settings": state.settings, "files": state.files, "steps": state.step, "epochs": state.history}
        name = self.settings.name or f"{model.record.architecture}.{self.out.resolve().name.replace('.', '-')}"
        model.record = replace(model.record, name=name, training={**model.record.training, **facts})
        save_model(model, self.out, self.settings.half)
        (self.out / STATE).unlink()

    def _say(self, message: str) -> None:
        if self.accelerator.is_main_process:
            notice(message)
