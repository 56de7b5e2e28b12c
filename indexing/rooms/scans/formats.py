"""Which files are scans, and how large one may be. Nothing heavy is imported here."""

from indexing.errors import InputError

MESH_SUFFIXES = (".ply", ".glb", ".gltf", ".obj")
TEXT_SUFFIXES = (".xyz", ".xyzrgb", ".pts")
SUFFIXES = (*MESH_SUFFIXES, ".pcd", *TEXT_SUFFIXES, ".npy", ".npz")
FORMAT_NAMES = "PLY, GLB, OBJ, PCD, XYZ, NPY or NPZ"
MAX_BYTES = 2 * 10**9
MAX_POINTS = 50_000_000
MIN_POINTS = 100


def check_count(count: int, what: str = "points") -> None:
    """Called with what a header declares, before any memory is spent on it."""
    if count > MAX_POINTS:
        raise InputError(f"it has {count:,} {what}, over the limit of {MAX_POINTS:,}; thin it first")
