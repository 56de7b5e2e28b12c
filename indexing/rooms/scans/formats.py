"""Which files are scans, and how large one may be. Nothing heavy is imported here."""

from indexing.errors import InputError

MESH_SUFFIXES = (".ply", ".glb", ".gltf", ".obj")
TEXT_SUFFIXES = (".xyz", ".xyzn", ".xyzrgb", ".pts")
SUFFIXES = (*MESH_SUFFIXES, ".pcd", *TEXT_SUFFIXES, ".npy", ".npz")
COMPANION_SUFFIXES = (".mtl", ".jpg", ".jpeg", ".png", ".webp", ".bin")  # what a mesh may refer to
FORMAT_NAMES = "PLY, GLB, OBJ, PCD, XYZ, NPY or NPZ"
MAX_BYTES = 2 * 10**9
MAX_MESH_BYTES = 300 * 10**6  # where faces must be parsed from text, which takes many times the memory
MAX_POINTS = 50_000_000
MIN_POINTS = 100
CUT_SHORT = "it is cut short: it holds less than its header declares"


def check_count(count: int, what: str = "points") -> None:
    """Called with what a header declares, before any memory is spent on it."""
    if count > MAX_POINTS:
        raise InputError(f"it has {count:,} {what}, over the limit of {MAX_POINTS:,}; thin it first")


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it unpacks to over {MAX_BYTES // 10**9} GB, the limit for a scan; thin it first")
