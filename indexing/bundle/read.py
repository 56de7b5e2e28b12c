"""A bundle as a gallery. It may be a stranger's, so nothing in it is taken for a path."""

import re
import threading
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from indexing import bundle
from indexing.cache import atomic_path, cache_dir
from indexing.catalogue.embedded import reading_parquet
from indexing.digests import digest, file_digest
from indexing.errors import InputError, check_version, first_line
from indexing.gallery import Example, Gallery
from indexing.images import MAX_FILE_BYTES
from indexing.tables import read_json

_DIGEST = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True, eq=False)
class PublishedGallery(Gallery):
    """Its files are thumbnails, under their own digests, so their features never pass for the originals'."""

    originals: Sequence[str] = ()

    def rows_with(self, content: str) -> list[int]:
        """An original given as the reference is recognised too."""
        return super().rows_with(content) or self._as_originals.rows_with(content)

    @cached_property
    def _as_originals(self) -> Gallery:
        return Gallery(self.name, self.ids, self.originals, self.locate)

    def select(self, rows: Sequence[int]) -> Gallery:
        chosen = super().select(rows)
        return replace(chosen, originals=[self.originals[row] for row in rows])  # type: ignore[call-arg]


def open_bundle(folder: Path, name: str) -> Gallery:
    manifest = read_json(folder / bundle.MANIFEST)
    check_version(f"The gallery {name}", manifest.get("format") if isinstance(manifest, dict) else None, bundle.FORMAT)
    try:
        with reading_parquet(folder / bundle.ITEMS) as parquet:
            table = parquet.read()
        columns = {header: table[header].cast("string").fill_null("").to_pylist() for header in table.column_names}
        ids, digests, originals = map(columns.pop, (bundle.ID, bundle.THUMBNAIL_DIGEST, bundle.ORIGINAL_DIGEST))
        shards = list(map(int, columns.pop(bundle.SHARD)))
        if not all(map(_DIGEST.fullmatch, digests)):
            raise ValueError("an item's digest is not one")
        for path in (folder / bundle.VECTORS).glob("*.npy"):
            vectors = np.load(path, mmap_mode="r")
            if vectors.dtype.kind != "f" or vectors.ndim not in (2, 3) or len(vectors) != len(ids):
                raise ValueError(f"{path.name} does not hold vectors for its {len(ids)} items")
        known = set(ids)
        examples = [Example(str(entry["item"]), str(entry["text"])) for entry in manifest["examples"]]
        credit = str(manifest["credit"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, NotImplementedError) as error:
        raise InputError(f"the gallery {name} is damaged: {first_line(error)}") from error
    thumbnails = _Thumbnails(folder)
    return PublishedGallery(
        name,
        ids,
        digests,
        lambda row: thumbnails.unpack(shards[row], digests[row]),
        columns,
        credit,
        [example for example in examples if example.item in known],
        folder / bundle.VECTORS,
        originals=originals,
    )


class _Thumbnails:
    """Shards are opened, and pictures unpacked, only when a result needs them."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._open: dict[int, zipfile.ZipFile] = {}

    def unpack(self, shard: int, content: str) -> Path:
        path = cache_dir("pictures", "published", content[:2]) / f"{content}.jpg"
        if not path.exists() or file_digest(path) != content:
            data = self._read(shard, content)
            with atomic_path(path) as scratch:
                scratch.write_bytes(data)
        return path

    def _read(self, shard: int, content: str) -> bytes:
        name = bundle.shard_name(shard)
        try:
            with self._lock:
                if shard not in self._open:
                    self._open[shard] = zipfile.ZipFile(self._folder / name)
                with self._open[shard].open(f"{content}.jpg") as member:
                    data = member.read(MAX_FILE_BYTES)
        except (OSError, KeyError, RuntimeError, zipfile.BadZipFile) as error:
            raise InputError(f"{name} is damaged: {first_line(error)}") from error
        if digest(data) != content:
            raise InputError(f"{name} is damaged: {content}.jpg is not the picture that was published")
        return data
