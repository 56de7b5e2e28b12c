"""Scans that are tables of numbers: NPY and NPZ, and the columns of other formats."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.rooms.scans.formats import check_count, check_unpacked

Points = tuple[np.ndarray, np.ndarray | None]  # positions, and colours on whatever scale the file uses

_POSITION_NAMES = ("xyz", "points", "coord", "coords", "vertices", "positions", "pos")
_COLOUR_NAMES = ("rgb", "colors", "colours", "color", "colour", "rgba", "vertex_colors")
_CHANNEL_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
ENOUGH = 400_000  # points; more add nothing to a picture 224 pixels wide


def sample_rows(count: int) -> np.ndarray | slice:
    """Always the same ones. Not a stride, since scanners store points in patterns."""
    return np.sort(np.random.default_rng(0).choice(count, ENOUGH, replace=False)) if count > ENOUGH else slice(None)


def read_npy(path: Path) -> Points:
    with path.open("rb") as file:
        np.lib.format.read_magic(file)  # NumPy takes anything else for a pickle, and advises loading it unsafely
    return from_array(np.load(path, mmap_mode="r"))


def read_npz(path: Path) -> Points:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()))
    with np.load(path) as arrays:
        names = {name.lower(): name for name in arrays.files}
        if {"x", "y", "z"} <= names.keys():
            return named_columns({name: arrays[name] for name in arrays.files})
        positions = [name for name in _POSITION_NAMES if name in names] or list(names if len(names) == 1 else ())
        if not positions:
            raise InputError(f"it has no array called xyz or points, only: {', '.join(arrays.files) or 'none'}")
        if (table := arrays[names[positions[0]]]).dtype.names:
            return from_array(table)
        xyz, rgb = unnamed_columns(_rows(table))
        if colours := [name for name in _COLOUR_NAMES if name in names]:
            rgb = _rows(arrays[names[colours[0]]])[:, :3]
            if rgb.shape != xyz.shape:
                raise InputError(f"it has {len(xyz):,} points but {len(rgb):,} colours")
        return xyz, rgb


def named_columns(columns: Mapping[str, np.ndarray]) -> Points:
    named = {name.lower(): np.reshape(values, -1) for name, values in columns.items()}
    if not {"x", "y", "z"} <= named.keys():
        raise InputError(f"it has no x, y and z, only: {', '.join(columns)}")
    check_count(len(named["x"]))
    xyz = np.column_stack([named[axis] for axis in "xyz"])
    for channels in _CHANNEL_NAMES:
        if set(channels) <= named.keys():
            return xyz, np.column_stack([named[channel] for channel in channels])
    packed = named.get("rgb", named.get("rgba"))
    if packed is not None and packed.itemsize == 4:  # PCL keeps the bytes B, G, R, A in one number
        return xyz, np.ascontiguousarray(packed, packed.dtype.newbyteorder("<")).view(np.uint8).reshape(-1, 4)[:, 2::-1]
    if "f_dc_0" in named:  # Gaussian splats keep the constant term of a spherical harmonic
        return xyz, (0.5 + 0.2821 * np.column_stack([named[f"f_dc_{channel}"] for channel in range(3)])).clip(0, 1)
    return xyz, None


def from_array(array: np.ndarray) -> Points:
    if array.dtype.names:
        check_count(array.size)
        records = array.reshape(-1)[sample_rows(array.size)]
        return named_columns({name: records[name] for name in array.dtype.names})
    return unnamed_columns(_rows(array))


def _rows(array: np.ndarray) -> np.ndarray:
    """A point a row, from a table either way round, a batch of one, or an organised cloud."""
    table = array.squeeze()
    if table.ndim == 3 and table.shape[2] <= 16:
        table = table.reshape(-1, table.shape[2])
    if table.ndim == 2 and table.shape[0] < table.shape[1]:
        table = table.T
    if table.ndim != 2 or not 3 <= table.shape[1] <= 64 or table.dtype.kind not in "fiu":
        raise InputError(f"expected numbers with x, y and z in each row, not {array.dtype} of shape {array.shape}")
    check_count(len(table))
    return table


def unnamed_columns(table: np.ndarray) -> Points:
    """Colours are the three neighbouring columns that move together; normals, labels and intensities do not."""
    sample = np.asarray(table[:: len(table) // 5000 + 1], np.float64)
    sample = sample[np.isfinite(sample).all(1)]
    best, rgb = 0.0, None
    for first in range(3, table.shape[1] - 2 if len(sample) else 0):
        triple = sample[:, first : first + 3]
        spread = triple.std(0)
        normals = np.mean(np.abs(np.linalg.norm(triple, axis=1) - 1) < 0.02) > 0.9
        if normals or triple.min() < -1.001 or triple.max() > 65535 or spread.max() > 8 * spread.min():
            continue
        likeness = 1 / (1 + np.abs(np.diff(triple, axis=1)).mean() / (spread.mean() + 1e-9))
        if likeness > best:
            best, rgb = likeness, table[:, first : first + 3]
    return table[:, :3], rgb
