"""Lets a run save its state before Ctrl-C or a scheduler's SIGTERM ends it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yield a list that gets the first signal, which takes effect when the block ends. A second one acts at once."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: handler for number in numbers if (handler := signal.getsignal(number)) != signal.SIG_IGN}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def remember(number: int, _: object) -> None:
        received.append(number)
        restore()

    for number in usual:
        signal.signal(number, remember)
    try:
        yield received
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])
