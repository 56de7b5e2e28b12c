"""From an indexed gallery to a bundle's files."""

import os
import zipfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from indexing import bundle
from indexing.bundle.read import PublishedGallery
from indexing.cache import atomic_path, cache_dir, write_json
from indexing.digests import digest, digest_of
from indexing.gallery import Gallery
from indexing.index import Encoder, build_index
from indexing.progress import progress
from indexing.thumbnails import THUMBNAIL_SIDE, thumbnail_jpeg

ITEMS_A_SHARD = 5000


def bundle_files(gallery: Gallery, encoders: Mapping[str, Encoder], scratch: Path) -> dict[str, Path]:
    """Each file by its name in the bundle. `encoders` go by their models' names; small files are put in `scratch`."""
    distinct = {encoder.fingerprint: encoder for encoder in encoders.values()}
    indexes = {fingerprint: build_index(gallery, encoder) for fingerprint, encoder in distinct.items()}
    readable = [row for row, item in enumerate(gallery.ids) if all(item in i.gallery.rows for i in indexes.values())]
    gallery = gallery.select(readable)

    (scratch / bundle.VECTORS).mkdir(parents=True)
    for fingerprint, index in indexes.items():
        whole = len(index.gallery) == len(gallery)
        features = index.features if whole else index.features[[index.gallery.rows[item] for item in gallery.ids]]
        np.save(scratch / bundle.vectors_name(fingerprint), features)

    shards, thumbnails = {}, []
    with progress(f"Making thumbnails of {gallery.name}", len(gallery)) as advance:
        for number, start in enumerate(range(0, len(gallery), ITEMS_A_SHARD)):
            rows = range(start, min(start + ITEMS_A_SHARD, len(gallery)))
            shards[bundle.shard_name(number)], digests = _shard(gallery, rows, advance)
            thumbnails += digests

    items = {
        bundle.ID: [item.encode(errors="replace").decode() for item in gallery.ids],
        bundle.THUMBNAIL_DIGEST: thumbnails,
        bundle.ORIGINAL_DIGEST: gallery.originals if isinstance(gallery, PublishedGallery) else gallery.digests,
        bundle.SHARD: [row // ITEMS_A_SHARD for row in range(len(gallery))],
    }
    pq.write_table(pa.table({**items, **gallery.columns}), scratch / bundle.ITEMS, compression="zstd")
    manifest = {
        "format": bundle.FORMAT,
        "items": len(gallery),
        "credit": gallery.credit,
        "examples": [asdict(example) for example in gallery.examples if example.item in gallery.rows],
        "encoders": {model: encoder.fingerprint for model, encoder in encoders.items()},
    }
    write_json(scratch / bundle.MANIFEST, manifest, indent=2)
    written = {path.relative_to(scratch).as_posix(): path for path in sorted(scratch.rglob("*")) if path.is_file()}
    return written | shards


def _shard(gallery: Gallery, rows: range, advance: Callable[[int], None]) -> tuple[Path, list[str]]:
    """A shard and its rows' thumbnail digests. Finished shards stay in the cache, so an interrupted push resumes."""
    contents = [gallery.digests[row] for row in rows]
    firsts = dict(zip(contents, rows, strict=True))
    path = cache_dir("shards") / f"{digest_of(contents, THUMBNAIL_SIDE, bundle.FORMAT)}.zip"
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as shard:
        if shard.testzip() is None:
            digests = shard.read("order.txt").decode().split()
            advance(len(rows))
            return path, digests
    made: dict[str, str] = {}
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as shard:
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            jpegs = pool.map(lambda row: thumbnail_jpeg(gallery.locate(row)), firsts.values())
            for content, jpeg in zip(firsts, jpegs, strict=True):
                made[content] = digest(jpeg)
                if f"{made[content]}.jpg" not in shard.NameToInfo:
                    shard.writestr(zipfile.ZipInfo(f"{made[content]}.jpg"), jpeg)  # undated, so equal shards are equal
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
        digests = [made[content] for content in contents]
        shard.writestr(zipfile.ZipInfo("order.txt"), "\n".join(digests))
    advance(len(rows) - len(firsts))
    return path, digests
