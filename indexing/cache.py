"""The cache folder, and writes that are either whole or absent."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path


def cache_dir(*parts: str) -> Path:
    """A folder under RZOO_CACHE, created on demand."""
    root = Path(os.environ.get("RZOO_CACHE") or user_cache_path("retrieval-zoo"))
    folder = root.expanduser().resolve().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name; the file or new folder written there becomes `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_json(target: Path, value: Any, indent: int | None = None) -> None:
    with atomic_path(target) as scratch:
        scratch.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")


def cached_json(path: Path, compute: Callable[[], Any]) -> Any:
    """The value kept at `path`, computed again if it is absent or damaged."""
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    value = compute()
    write_json(path, value)
    return value
