"""Features made elsewhere: an .npz file of query and gallery vectors with their ids, ranked by cosine."""

import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from indexing.errors import InputError, first_line
from indexing.progress import notice
from zoo.datasets.dataset import ALL, Dataset
from zoo.evaluation.keys import Keys
from zoo.evaluation.rankings import Rankings, rank_by_scores

_ARRAYS = ("query_ids", "query_features", "gallery_ids", "gallery_features")


def read_features(dataset: Dataset, path: Path, partial: bool = False, max_bytes: int | None = None) -> Rankings:
    """A gallery item may have several vectors, of which the best counts. `max_bytes` limits the unpacked size."""
    arrays, keys, file = _load(path, max_bytes), Keys(dataset), path.name
    query_ids, queries = _side(arrays, "query", (2,), file)
    gallery_ids, gallery = _side(arrays, "gallery", (2, 3), file)
    if queries.shape[-1] != gallery.shape[-1]:
        raise InputError(f"{file}: queries have {queries.shape[-1]} dimensions and the gallery {gallery.shape[-1]}")
    places = [f"{file}, query_ids[{at}]" for at in range(len(query_ids))]
    rows = {row: at for at, row in enumerate(keys.queries(query_ids, places))}
    asked, columns = keys.answered(rows, file, partial), _columns(keys, gallery_ids, gallery, file)
    if dataset.absent_listing:  # the file's gallery stands in, and the protocol says how large it was
        protocol = replace(dataset.protocol, note=f"the file's {len(columns):,} images")
        dataset = replace(dataset, galleries={ALL: list(columns)}, protocol=protocol)
    vectors = gallery[list(columns.values())].reshape(-1, gallery.shape[-1])

    def scores(batch: list[int]) -> np.ndarray:
        found = queries[[rows[row] for row in batch]] @ vectors.T
        return found if gallery.ndim == 2 else found.reshape(len(batch), len(columns), -1).max(axis=2)

    rankings = rank_by_scores(dataset, list(columns), scores, asked)
    if rankings.missing_images and not partial:
        absent = next(item for listed in dataset.galleries.values() for item in listed if item not in columns)
        raise InputError(
            f"{file} lacks {rankings.missing_images:,} gallery images of {dataset}, such as {absent}; "
            "check the split, or rank the rest with --partial"
        )
    return rankings


def _load(path: Path, max_bytes: int | None) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size, names = sum(entry.file_size for entry in archive.infolist()), archive.namelist()
        if max_bytes and size > max_bytes:
            raise InputError(f"it unpacks to {size / 1e6:,.0f} MB; the limit here is {max_bytes / 1e6:,.0f} MB")
        if absent := [name for name in _ARRAYS if f"{name}.npy" not in names]:
            raise InputError(f"it has no array {absent[0]}; expected {', '.join(_ARRAYS)}")
        with np.load(path, allow_pickle=False) as stored:
            return {name: np.asarray(stored[name]) for name in _ARRAYS}
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        hint = "; save ids as np.array(ids, dtype=str)" if "pickle" in str(error) else ""
        raise InputError(f"cannot read {path.name}: {first_line(error)}{hint}") from error


def _side(arrays: dict[str, np.ndarray], side: str, axes: tuple[int, ...], file: str) -> tuple[list[str], np.ndarray]:
    """Ids as text and features as unit vectors."""
    ids, features = arrays[f"{side}_ids"], arrays[f"{side}_features"]
    if ids.ndim != 1 or ids.dtype.kind not in "USiu":
        raise InputError(f"{file}: {side}_ids must be one row of strings or integers, not {ids.dtype} {ids.shape}")
    if features.ndim not in axes or features.dtype.kind not in "fiu" or len(features) != len(ids) or not features.size:
        raise InputError(
            f"{file}: {side}_features is {features.dtype} {features.shape}; expected numbers in ({len(ids)}, width)"
        )
    features = features.astype(np.float32, copy=False)
    lengths = np.linalg.norm(features, axis=-1, keepdims=True)
    if (bad := ~(np.isfinite(lengths) & (lengths > 0)).reshape(len(ids), -1).all(axis=1)).any():
        raise InputError(f"{file}: {side}_features[{bad.argmax()}] is zero or not finite")
    features /= lengths
    return [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in ids.tolist()], features


def _columns(keys: Keys, ids: list[str], features: np.ndarray, file: str) -> dict[str, int]:
    """Each image's row. FashionIQ's categories share images, so one may come twice."""
    columns: dict[str, int] = {}
    strangers = []
    for at, key in enumerate(ids):
        if (item := keys.image(key)) is None:
            strangers.append(f"gallery_ids[{at}], {key[:80]!r}")
        elif columns.setdefault(item, at) != at and not np.allclose(features[columns[item]], features[at], atol=0.01):
            raise InputError(f"{file}, gallery_ids[{at}]: {key!r} is given twice, with different features")
    if not columns:
        example = keys.dataset.ids[0]
        raise InputError(f"{file}: {strangers[0]}, is no image of {keys.dataset}, whose ids are like {example!r}")
    if strangers:
        notice(f"{file}: left out {len(strangers):,} images that are not in {keys.dataset}, such as {strangers[0]}")
    return columns
