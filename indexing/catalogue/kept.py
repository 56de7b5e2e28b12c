"""Pictures that were downloaded or unpacked. Each file's name ends in its digest, so a damaged one counts as absent."""

import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexing.digests import digest_of, file_digest, file_digests

_UNFINISHED = ".partial-"
_ABANDONED_SECONDS = 2 * 3600  # longer than any download may take


def kept_files(folder: Path, keys: Collection[str]) -> dict[str, str]:
    """The intact file of each key that has one. What a killed program left unfinished is cleared away."""
    wanted, names = set(keys), os.listdir(folder)  # noqa: PTH208 (Path is 4x slower)
    for unfinished in (folder / name for name in names if name.startswith(_UNFINISHED)):
        with suppress(OSError):
            if time.time() - unfinished.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(unfinished)
    files = [(key, content, f"{folder}{os.sep}{key}~{content}") for key, _, content in _split(names) if key in wanted]
    found = file_digests([path for *_, path in files], digest_of(str(folder), min(wanted, default="")))
    return {key: path for (key, content, path), actual in zip(files, found, strict=True) if actual == content}


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A path to write to, which is removed afterwards unless it was kept."""
    with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as scratch:
        yield Path(scratch, "file")


def keep_file(scratch: Path, key: str) -> str:
    return str(scratch.replace(scratch.parent.with_name(f"{key}~{file_digest(scratch)}")))


def keep_bytes(folder: Path, key: str, data: bytes) -> str:
    with scratch_file(folder) as scratch:
        scratch.write_bytes(data)
        return keep_file(scratch, key)


def _split(names: list[str]) -> Iterator[tuple[str, str, str]]:
    return (name.rpartition("~") for name in names)
