"""Any scan as a cloud of small oriented discs, without strays, upright and in metres."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from indexing.errors import InputError, first_line
from indexing.rooms.drawing.mesh import unit
from indexing.rooms.scans import tables
from indexing.rooms.scans.colours import UNCOLOURED, to_bytes
from indexing.rooms.scans.formats import FORMAT_NAMES, MAX_BYTES, MESH_SUFFIXES, MIN_POINTS, TEXT_SUFFIXES
from indexing.rooms.scans.pose import metres_per_unit, upright
from indexing.rooms.scans.text import read_text

DISCS = 90_000
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Cloud:
    """The floor is at z = 0 and the room's middle at x = y = 0."""

    xyz: np.ndarray
    rgb: np.ndarray  # 0-255
    normals: np.ndarray  # of either sign
    radii: np.ndarray  # wide enough to close the gaps to the neighbours
    coloured: bool
    placement: np.ndarray  # 4x4, from the file's coordinates to these

    def keep(self, mask: np.ndarray) -> "Cloud":
        return replace(self, xyz=self.xyz[mask], rgb=self.rgb[mask], normals=self.normals[mask], radii=self.radii[mask])

    def lit(self) -> np.ndarray:
        """A scan's colours hold their own light. Without colours, shading is all that shows the shapes."""
        if self.coloured:
            return self.rgb
        return self.rgb * (self.normals**2 @ np.array([0.72, 0.88, 1.12], np.float32))[:, None]


def read_scan(path: Path, name: str | None = None, discs: int = DISCS) -> Cloud:
    """Raises InputError, as "name: cause", for whatever cannot be read."""
    try:
        size = path.stat().st_size
        if not 0 < size <= MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 10**9} GB" if size else "the file is empty")
        return to_cloud(*_reader(path.suffix.lower())(path), discs=discs)
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = error.strerror or first_line(error)
    except MemoryError:
        cause = "there is not enough memory to read it; thin it first"
    except Exception as error:  # the parsers raise anything from KeyError to struct.error on a damaged file
        cause = f"not a readable {path.suffix[1:].upper()} file ({first_line(error)[:160]})"
    raise InputError(f"{name or path}: {cause}")


def _reader(suffix: str) -> Callable[[Path], tables.Points]:
    if suffix in MESH_SUFFIXES:
        from indexing.rooms.scans.meshes import read_mesh

        return read_mesh
    if suffix == ".pcd":
        from indexing.rooms.scans.pcd import read_pcd

        return read_pcd
    readers = {".npy": tables.read_npy, ".npz": tables.read_npz}
    if reader := read_text if suffix in TEXT_SUFFIXES else readers.get(suffix):
        return reader
    raise InputError(f"a scan must be {FORMAT_NAMES}")


def to_cloud(positions: np.ndarray, colours: np.ndarray | None, discs: int = DISCS) -> Cloud:
    rows = tables.sample_rows(len(positions))
    xyz = np.asarray(positions[rows], np.float64)
    usable = np.isfinite(xyz).all(1) & xyz.any(1)  # depth cameras write a missing point as NaN or as zeros
    if usable.sum() < MIN_POINTS:
        raise InputError(f"it has {usable.sum()} usable points, and a room needs at least {MIN_POINTS}")
    xyz, rgb = xyz[usable], to_bytes(None if colours is None else colours[rows][usable])
    if rgb is None or np.ptp(rgb, axis=0).max() < 1:
        rgb = np.full(xyz.shape, UNCOLOURED, np.float32)
    coloured = bool(np.ptp(rgb, axis=0).any())

    low, high = np.percentile(xyz[:: len(xyz) // 20_000 + 1], (10, 90), axis=0)
    span = float((high - low).max())
    if np.sort(high - low)[1] <= 1e-3 * span:
        raise InputError("its points lie on one spot or one line")
    xyz = (xyz - (middle := (low + high) / 2)) / span  # in float64, since surveyed coordinates run to millions
    near = np.abs(xyz).max(1) < 2
    xyz, rgb = _thin(xyz[near].astype(np.float32), rgb[near], discs)

    distances, neighbours = KDTree(xyz, balanced_tree=False).query(xyz, min(_NEIGHBOURS, len(xyz)), workers=-1)
    reach, typical = distances[:, -1].astype(np.float32), float(np.median(distances[:, -1]))
    normals, dense = _normals(xyz[neighbours]), reach < 3.5 * typical
    xyz = xyz @ (turn := upright(xyz[dense], normals[dense])).T
    low, high = np.percentile(xyz[dense], (0.5, 99.5), axis=0)
    inside = dense & ((xyz > low - 0.1 * (high - low) - typical) & (xyz < high + 0.1 * (high - low) + typical)).all(1)
    scale = span * metres_per_unit((high - low) * span)
    origin, placement = np.array([*(low[:2] + high[:2]) / 2, low[2]]), np.eye(4)
    placement[:3] = scale * np.column_stack([turn / span, -turn @ middle / span - origin])
    xyz = ((xyz - origin) * scale).astype(np.float32)
    radii = 0.8 * scale * np.minimum(reach, 2 * typical)
    return Cloud(xyz, rgb, normals @ turn.T, radii, coloured, placement).keep(inside)


def _thin(xyz: np.ndarray, rgb: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Averages the points of each cell of a grid sized to leave about `count` of them."""

    def cells(side: float) -> np.ndarray:
        return np.unique(((xyz + 2) / side).astype(np.int64) @ (1, 2**20, 2**40), return_inverse=True)[1]

    coarse = 1 / 50
    crowded = int((np.bincount(cells(coarse)) > (len(xyz) > 20_000)).sum())  # a lone point may be a stray
    cell = cells(coarse * np.sqrt(max(crowded, 100) / count))
    sizes = np.bincount(cell)
    means = np.column_stack([np.bincount(cell, column) / sizes for column in (*xyz.T, *rgb.T)]).astype(np.float32)
    return means[:, :3].copy(), means[:, 3:].copy()


def _normals(patches: np.ndarray) -> np.ndarray:
    """Each patch's thinnest direction, which dominates its covariance's adjugate. Far quicker than `eigh`."""
    centred = patches - patches.mean(1, keepdims=True)
    covariance = centred.transpose(0, 2, 1) @ centred
    covariance /= np.trace(covariance, axis1=1, axis2=2)[:, None, None] + 1e-20
    adjugate = np.cross(covariance[:, [1, 2, 0]], covariance[:, [2, 0, 1]])
    longest = adjugate[np.arange(len(patches)), np.diagonal(adjugate, axis1=1, axis2=2).argmax(1)]
    return unit(np.einsum("nij,nj->ni", adjugate, unit(longest)))
