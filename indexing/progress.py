"""Notices and progress bars. Both go to standard error, so that standard output stays machine-readable."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

LOGGER = logging.getLogger("rzoo")
LOGGER.setLevel(logging.WARNING)  # a library that quietens the root logger must not hide a skipped file
_SECONDS_BETWEEN_LOG_LINES = 15
_NAMES_IN_A_NOTICE = 20
# Set it to follow this thread's progress as (label, done, total), as the page does.
listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def notice(message: str) -> None:
    """Tell the user something that does not stop the work. Callers can capture it on the `rzoo` logger."""
    LOGGER.warning("%s", message)


def some_names(names: Sequence[str]) -> str:
    """A list short enough for a notice."""
    more = f" and {len(names) - _NAMES_IN_A_NOTICE} more" if len(names) > _NAMES_IN_A_NOTICE else ""
    return ", ".join(names[:_NAMES_IN_A_NOTICE]) + more


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or prints a line now and then into a log."""
    listen = listener.get()
    with (_bar if sys.stderr.isatty() else _log_lines)(label, total) as show:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            show(done)
            if listen:
                listen(label, done, total)

        advance(0)
        yield advance


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def _log_lines(label: str, total: int) -> Iterator[Callable[[int], None]]:
    printed = time.monotonic()

    def show(done: int) -> None:
        nonlocal printed
        if done == total or time.monotonic() - printed > _SECONDS_BETWEEN_LOG_LINES:
            print(f"{label}: {done}/{total}", file=sys.stderr, flush=True)
            printed = time.monotonic()

    yield show
