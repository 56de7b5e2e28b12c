"""Arrays kept on disk by content digest: one SQLite file for each encoder fingerprint.

SQLite makes every batch durable and lets several processes write. A row's checksum catches the damage it cannot see.
"""

import json
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np

from indexing.cache import cache_dir
from indexing.errors import InputError, check_version
from indexing.progress import notice

FORMAT = 1
_KEYS_PER_QUERY = 900
_MAX_BYTES_IN_MEMORY = 2**29
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_Result = TypeVar("_Result")


class VectorStore:
    def __init__(self, fingerprint: str) -> None:
        self.path = cache_dir("vectors") / f"{fingerprint}.sqlite"

    def put(self, keys: Sequence[str], arrays: np.ndarray) -> None:
        layout = json.dumps([arrays.dtype.str, arrays.shape[1:]])
        rows = [
            (key, layout, data := array.tobytes(), _checksum(key, layout, data))
            for key, array in zip(keys, arrays, strict=True)
        ]
        self._run(lambda database: database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows))

    def get(self, keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """A row for each key, and a mask of those that were found. Large results are memory-mapped."""

        def read(database: sqlite3.Connection) -> tuple[np.ndarray, np.ndarray]:
            arrays, found = np.empty((len(keys), 0), np.float16), np.zeros(len(keys), bool)
            cells = None
            for row, layout, data in _intact_rows(database, keys):
                if cells is None:
                    dtype, shape = json.loads(layout)
                    arrays = _allocate((len(keys), *shape), np.dtype(dtype))
                    cells = memoryview(arrays).cast("B")  # type: ignore[arg-type]
                cells[row * len(data) : (row + 1) * len(data)] = data
                found[row] = True
            return arrays, found

        return self._run(read)

    def _run(self, work: Callable[[sqlite3.Connection], _Result], rebuilt: bool = False) -> _Result:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                self._prepare(database)
                return work(database)
        except sqlite3.DatabaseError as error:
            if rebuilt or getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGED:
                raise InputError(f"cannot use the index {self.path}: {error}") from error
        notice(f"The index {self.path} is damaged and will be rebuilt")
        self.path.unlink(missing_ok=True)
        return self._run(work, rebuilt=True)

    def _prepare(self, database: sqlite3.Connection) -> None:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        check_version(f"The index {self.path}", version, FORMAT)
        if version == 0:
            database.executescript(
                "PRAGMA page_size = 16384;"
                "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, layout TEXT, data BLOB, checksum INTEGER);"
                f"PRAGMA user_version = {FORMAT};"
            )


def _checksum(key: str, layout: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{key}{layout}".encode()))


def _intact_rows(database: sqlite3.Connection, keys: Sequence[str]) -> Iterator[tuple[int, str, bytes]]:
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(keys[start : start + _KEYS_PER_QUERY], start):
            rows.setdefault(key, []).append(row)
        query = f"SELECT key, layout, data, checksum FROM vectors WHERE key IN ({','.join('?' * len(rows))})"
        for key, layout, data, checksum in database.execute(query, list(rows)):
            if isinstance(data, bytes) and checksum == _checksum(key, layout, data):
                for row in rows[key]:
                    yield row, layout, data


def _allocate(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    if np.prod(shape) * dtype.itemsize <= _MAX_BYTES_IN_MEMORY:
        return np.zeros(shape, dtype)
    with tempfile.TemporaryFile(dir=cache_dir("scratch")) as backing:
        return np.memmap(backing, dtype, "w+", shape=shape)
