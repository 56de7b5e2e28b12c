"""Runs rzoo in other processes, which are forked from one that has imported PyTorch."""

import multiprocessing
import os
import signal
import sys

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["accelerate", "open_clip", "transformers.models.blip_2.modeling_blip_2"])


def start_rzoo(commands, threads, kill_at=None, **variables):
    """`kill_at` is the step during which the process gets SIGKILL."""
    words = [list(map(str, command)) for command in commands]
    process = _context.Process(target=_run, args=(words, threads, kill_at, {**os.environ, **variables}))
    process.start()
    return process


def _run(commands, threads, kill_at, environment):
    import torch

    import training.loop
    from rzoo.cli.main import run

    def rate(settings, step, *rest, usual=training.loop.learning_rate):
        if step == kill_at:
            signal.raise_signal(signal.SIGKILL)
        return usual(settings, step, *rest)

    os.environ.update(environment)
    torch.set_num_threads(threads)
    training.loop.learning_rate = rate
    sys.exit(max(map(run, commands)))
