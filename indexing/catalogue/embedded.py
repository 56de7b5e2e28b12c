"""Parquet files that hold the pictures themselves, as the Hub's image data sets do."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from indexing.cache import cache_dir
from indexing.catalogue.columns import PICTURE_HEADERS, find_header, gallery_columns
from indexing.catalogue.kept import keep_bytes, kept_files
from indexing.digests import digest_of, file_digests
from indexing.errors import InputError, first_line
from indexing.gallery import Gallery, gallery_of_files
from indexing.progress import notice, progress

_ROWS_AT_A_TIME = 64


@contextmanager
def reading_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as parquet:
            yield parquet
    except pa.ArrowException as error:
        raise InputError(f"{path}: {first_line(error)}") from error


def embedded_column(path: Path, mapping: Mapping[str, str]) -> str | None:
    """The column of pictures' bytes, if the file has one and the user chose no other."""
    with reading_parquet(path) as parquet:
        holders = [field.name for field in parquet.schema_arrow if _holds_bytes(field.type)]
        images = [field.name for field in parquet.schema_arrow if field.name in holders and field.type.num_fields]
    if mapping.get("image"):
        return find_header(holders, [mapping["image"]])
    return find_header(holders, (*PICTURE_HEADERS, "image_bytes", "jpg", "png", "webp", *images))


def open_embedded(files: Sequence[Path], root: Path, name: str, mapping: Mapping[str, str]) -> Gallery:
    """An item's id is its file and row, as in data/train.parquet#17. Pictures are unpacked into the cache once."""
    ids: list[str] = []
    paths: list[Path] = []
    rows: list[dict[str, str]] = []
    for file, content in zip(files, file_digests(files, str(files[0])), strict=True):
        if isinstance(content, InputError):
            raise content
        column = embedded_column(file, mapping) or ""
        place = file.relative_to(root).as_posix()
        with reading_parquet(file) as parquet:
            pictures = _unpacked(parquet, column, content, place)
            for row, (picture, cells) in enumerate(zip(pictures, _other_cells(parquet), strict=True)):
                if picture.stat().st_size:
                    ids.append(f"{place}#{row}")
                    paths.append(picture)
                    rows.append(cells)
                else:
                    notice(f"Skipped {place}#{row}: the row holds no picture")
    if not ids:
        raise InputError(f"{files[0].name} holds no pictures")
    return gallery_of_files(name, ids, paths, gallery_columns(as_columns(rows), mapping))


def as_columns(rows: Sequence[Mapping[str, object]]) -> dict[str, list[str]]:
    """Rows that may lack some keys, as columns of text."""
    headers = dict.fromkeys(header for row in rows for header in row)
    return {header: ["" if row.get(header) is None else str(row[header]) for row in rows] for header in headers}


def _holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return any(field.name == "bytes" for field in kind)
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind)


def _unpacked(parquet: pq.ParquetFile, column: str, content: str, place: str) -> list[Path]:
    folder = cache_dir("pictures", "embedded", digest_of(content, column))
    keys = [f"{Path(place).name}#{row}" for row in range(parquet.metadata.num_rows)]
    kept = kept_files(folder, keys)
    if len(kept) < len(keys):
        batches = parquet.iter_batches(_ROWS_AT_A_TIME, columns=[column])
        cells = (cell for batch in batches for cell in batch.column(0).to_pylist())
        with progress(f"Unpacking {place}", len(keys)) as advance:
            for key, cell in zip(keys, cells, strict=True):
                if key not in kept:
                    kept[key] = keep_bytes(folder, key, (cell["bytes"] if isinstance(cell, dict) else cell) or b"")
                advance(1)
    return [Path(kept[key]) for key in keys]


def _other_cells(parquet: pq.ParquetFile) -> list[dict[str, str]]:
    """Text and numbers, with class numbers spelt as their names. Masks, boxes and embeddings are no use on a card."""
    schema = parquet.schema_arrow
    plain = [field.name for field in schema if not _holds_bytes(field.type) and not pa.types.is_nested(field.type)]
    rows = parquet.read(columns=plain).to_pylist() if plain else [{} for _ in range(parquet.metadata.num_rows)]
    for header in plain:
        with suppress(KeyError, TypeError, ValueError):
            names = dict(enumerate(json.loads(schema.metadata[b"huggingface"])["info"]["features"][header]["names"]))
            for row in rows:
                row[header] = names.get(row[header])
    return rows
