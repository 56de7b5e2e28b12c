"""Notices and progress bars. Both go to standard error, so that standard output stays machine-readable."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("rzoo")
_SECONDS_BETWEEN_LOG_LINES = 15


def notice(message: str) -> None:
    """Tell the user something that does not stop the work. Callers can capture it on the `rzoo` logger."""
    LOGGER.warning("%s", message)


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or prints a line now and then into a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
            task = bar.add_task(escape(label), total=total, completed=done)
            yield lambda count: bar.advance(task, count)
        return

    printed = time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, printed
        done += count
        if done == total or time.monotonic() - printed > _SECONDS_BETWEEN_LOG_LINES:
            print(f"{label}: {done}/{total}", file=sys.stderr, flush=True)
            printed = time.monotonic()

    yield advance
