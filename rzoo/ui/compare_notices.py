"""Notices for the page, where the command line would print them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from indexing.progress import LOGGER


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Those of this thread alone, so that no visitor sees another's."""
    notices, thread = list[str](), threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.getMessage() not in notices:
            notices.append(record.getMessage())
        return True

    LOGGER.filters = [*LOGGER.filters, collect]  # a new list, as other threads may be reading the old one
    try:
        yield notices
    finally:
        LOGGER.filters = [other for other in LOGGER.filters if other is not collect]
