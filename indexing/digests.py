"""Items are known by their content, so moving or copying them costs no encoding."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

import xxhash

from indexing.cache import cache_dir, cached_json, write_json
from indexing.errors import InputError

# A file changed within the clock's resolution could change again and keep its times.
_SETTLED_NS = 2_000_000_000


def digest(data: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def digest_of(*values: object) -> str:
    """A digest of JSON values, for naming what was derived from them."""
    return digest(json.dumps(values, sort_keys=True).encode())


def file_digest(path: Path | str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def file_digests(paths: Sequence[Path | str], collection: str) -> list[str | InputError]:
    """Each file's digest, or why it has none. Files unchanged since the last call for `collection` are not read."""
    memo_path = cache_dir("digests") / f"{digest_of(collection)}.json"
    known: dict[str, str] = cached_json(memo_path, dict)
    current: dict[str, str] = {}
    results: list[str | InputError] = []
    settled = time.time_ns() - _SETTLED_NS
    for path in paths:
        try:
            stat = os.stat(path)  # noqa: PTH116 (building a Path per file doubles the time)
            state = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{path}"
            results.append(found := known.get(state) or file_digest(path))
            if stat.st_ctime_ns < settled:
                current[state] = found
        except OSError as error:
            results.append(InputError(f"{path}: {error.strerror}"))
        except InputError as error:
            results.append(error)
    if current != known:
        write_json(memo_path, current)
    return results
