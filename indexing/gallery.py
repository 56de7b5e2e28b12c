"""A gallery: the pictures that a search ranks, wherever they come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from indexing.digests import file_digests
from indexing.errors import InputError
from indexing.progress import notice


@dataclass(frozen=True)
class Example:
    """A query that shows a gallery off: one of its items, and what to change."""

    item: str
    text: str


@dataclass(frozen=True, eq=False)
class Gallery:
    """Row-aligned ids, content digests and columns.

    The columns `title` and `link` appear on result cards. Items that share a non-empty `group` give one result.
    """

    name: str
    ids: Sequence[str]
    digests: Sequence[str]
    locate: Callable[[int], Path]  # a row's image file, which may be made or fetched on demand
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    credit: str = ""  # Markdown, written by the host
    examples: Sequence[Example] = ()
    shipped_vectors: Path | None = None  # a folder of row-aligned <encoder fingerprint>.npy files

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.ids)}

    def rows_with(self, content: str) -> list[int]:
        """The rows whose files have this digest."""
        hashes, order = self._sorted_digests
        candidates = order[hashes.searchsorted(hash(content)) : hashes.searchsorted(hash(content), "right")]
        return [row for row in candidates.tolist() if self.digests[row] == content]

    @cached_property
    def _sorted_digests(self) -> tuple[np.ndarray, np.ndarray]:
        """A tenth of a dictionary's memory, which counts at a million items."""
        hashes = np.fromiter(map(hash, self.digests), np.int64, len(self))
        order = hashes.argsort(kind="stable")
        return hashes[order], order

    def row(self, item: str) -> int:
        if item not in self.rows:
            raise InputError(f"the gallery {self.name} has no item {item!r}")
        return self.rows[item]

    def cells(self, row: int) -> dict[str, str]:
        return {name: values[row] for name, values in self.columns.items()}

    def select(self, rows: Sequence[int]) -> "Gallery":
        """The gallery of these rows, in this order."""
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            digests=[self.digests[row] for row in rows],
            locate=lambda position: self.locate(rows[position]),
            columns={name: [values[row] for row in rows] for name, values in self.columns.items()},
            shipped_vectors=None,
        )


def gallery_of_files(
    name: str, ids: Sequence[str], paths: Sequence[Path | str], columns: Mapping[str, Sequence[str]] | None = None
) -> Gallery:
    """A gallery of local files. Those that cannot be opened are named and left out."""
    digests = file_digests(paths, f"{name}\n{paths[0] if paths else ''}")
    gallery = Gallery(name, ids, [str(found) for found in digests], lambda row: Path(paths[row]), columns or {})
    failures = [found for found in digests if isinstance(found, InputError)]
    for failure in failures:
        notice(f"Skipped {failure}")
    return gallery.select([row for row, found in enumerate(digests) if isinstance(found, str)]) if failures else gallery
