"""Arrays kept on disk by content digest: one SQLite file for each encoder fingerprint.

SQLite makes every batch durable and lets several processes write. A row's checksum catches the damage it cannot see.
"""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from indexing.cache import cache_dir
from indexing.digests import digest
from indexing.errors import InputError, check_version
from indexing.progress import notice
from indexing.sealed import sealed_file

FORMAT = 1
MAX_BYTES_IN_MEMORY = 2**26
_MATRICES_KEPT = 6
_KEYS_PER_QUERY = 900
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Damaged(Exception):
    """Stored arrays were unreadable and have been dropped. Encode them again."""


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

    def has(self, keys: Sequence[str]) -> np.ndarray:
        def look_up(database: sqlite3.Connection) -> Iterator[bool]:
            for chunk, rows in _select(database, "key", keys):
                yield from map({key for (key,) in rows}.__contains__, chunk)

        return self._run(lambda database: np.fromiter(look_up(database), bool, len(keys)))

    def holds_intact(self, keys: Sequence[str]) -> bool:
        with suppress(Damaged):
            return bool(self.has(keys).all()) and len(self.get(keys)) == len(keys)
        return False

    def get(self, keys: Sequence[str]) -> np.ndarray:
        """A row for each key, all of which the store has. A large result is memory-mapped, and kept for next time."""
        (first,) = self._run(lambda database: list(self._chunks(database, keys[:1])))
        if first.nbytes * len(keys) <= MAX_BYTES_IN_MEMORY:
            return self._run(lambda database: np.concatenate(list(self._chunks(database, keys))))

        def write(database: sqlite3.Connection, path: Path) -> None:
            with path.open("wb") as file:
                header = {"descr": first.dtype.str, "fortran_order": False, "shape": (len(keys), *first.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
                file.writelines(chunk.data for chunk in self._chunks(database, keys, first.nbytes))

        matrix = cache_dir("matrices", self.path.stem) / f"{digest(' '.join(keys).encode())}.npy"
        sealed_file(matrix, lambda path: self._run(lambda database: write(database, path)), _MATRICES_KEPT)
        return np.load(matrix, mmap_mode="c")

    def _chunks(self, database: sqlite3.Connection, keys: Sequence[str], row_bytes: int = 1) -> Iterator[np.ndarray]:
        lost: set[str] = set()
        size = max(1, min(_KEYS_PER_QUERY, MAX_BYTES_IN_MEMORY // row_bytes))
        for chunk, rows in _select(database, "key, layout, data, checksum", keys, size):
            intact = {row[0]: row for row in rows if isinstance(row[2], bytes) and row[3] == _checksum(*row[:3])}
            lost |= set(chunk) - intact.keys()
            if not lost:
                dtype, shape = json.loads(intact[chunk[0]][1])
                yield np.frombuffer(b"".join(intact[key][2] for key in chunk), dtype).reshape(len(chunk), *shape)
        if lost:
            database.executemany("DELETE FROM vectors WHERE key = ?", [(key,) for key in lost])
            database.commit()
            notice(f"{len(lost)} vectors in {self.path} are damaged and will be encoded again")
            raise Damaged

    def _run[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                database.text_factory = lambda text: text.decode(errors="replace")  # damage is the checksum's to find
                self._prepare(database)
                return work(database)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                raise InputError(f"cannot use the index {self.path}: {error}") from error
        notice(f"The index {self.path} is damaged and will be rebuilt")
        self.path.unlink(missing_ok=True)
        raise Damaged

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


def _select(
    database: sqlite3.Connection, columns: str, keys: Sequence[str], size: int = _KEYS_PER_QUERY
) -> Iterator[tuple[Sequence[str], list[Any]]]:
    for start in range(0, len(keys), size):
        chunk = keys[start : start + size]
        query = f"SELECT {columns} FROM vectors WHERE key IN ({','.join('?' * len(chunk))})"
        yield chunk, database.execute(query, chunk).fetchall()
