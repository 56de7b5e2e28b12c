"""Coloured triangles, and the few solids that all furniture is made of."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import numpy as np


@dataclass(frozen=True)
class Mesh:
    """Single-sided triangles, anticlockwise seen from outside."""

    triangles: np.ndarray  # (n, 3, 3)
    colours: np.ndarray  # (n, 3), 0-255
    owners: np.ndarray  # (n,) position of the object in its room; -1 for none

    @classmethod
    def join(cls, meshes: list["Mesh"]) -> "Mesh":
        return cls(
            np.concatenate([mesh.triangles for mesh in meshes], dtype=np.float32),
            np.concatenate([mesh.colours for mesh in meshes], dtype=np.float32),
            np.concatenate([mesh.owners for mesh in meshes]),
        )

    def keep(self, mask: np.ndarray) -> "Mesh":
        return Mesh(self.triangles[mask], self.colours[mask], self.owners[mask])

    def normals(self) -> np.ndarray:
        first, second, third = self.triangles.transpose(1, 0, 2)
        return unit(np.cross(second - first, third - first))

    def sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Points spread evenly over the surface, and the triangle of each."""
        chosen, weights = sample_triangles(triangle_areas(self.triangles), count)
        return np.einsum("nc,ncd->nd", weights, self.triangles[chosen]), chosen


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@cache
def solid(name: str) -> np.ndarray:
    """The triangles of a convex solid that fills the cube from -1 to 1."""
    from scipy.spatial import ConvexHull

    if name == "tile":  # only a top face
        return solid("box")[(solid("box")[..., 2] > 0).all(1)]
    points = np.array(_corners(name), dtype=np.float32)
    triangles = points[ConvexHull(points).simplices]
    inside_out = np.linalg.det(triangles) < 0
    triangles[inside_out] = triangles[inside_out, ::-1]
    return triangles


def _corners(name: str) -> list[tuple[float, ...]]:
    signs = list(product((-1, 1), repeat=3))
    if name == "box":
        return list(signs)
    if name == "pad":  # a rounded box: `Kit` keeps the outer half of each coordinate at the rounding's radius
        rounding = {*permutations((1, 0.5, 0.5)), *permutations((0.854, 0.854, 0.5))}
        return [tuple(np.multiply(sign, corner)) for sign in signs for corner in sorted(rounding)]
    profiles: dict[str, tuple[int, list[tuple[float, float]]]] = {
        "tube": (16, [(1, -1), (1, 1)]),
        "rod": (6, [(1, -1), (1, 1)]),
        "shade": (14, [(1, -1), (0.6, 1)]),
        "pot": (14, [(0.72, -1), (1, 1)]),
        "bowl": (14, [(0.5, -1), (0.88, -0.1), (1, 1)]),
        "ball": (10, [(0.35, -1), (0.8, -0.62), (1, 0), (0.8, 0.62), (0.35, 1)]),
    }
    sides, rings = profiles[name]
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return [(radius * np.cos(angle), radius * np.sin(angle), z) for radius, z in rings for angle in angles]


def triangle_areas(triangles: np.ndarray) -> np.ndarray:
    first, second, third = triangles.transpose(1, 0, 2)
    return np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2


def sample_triangles(areas: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points spread evenly over a surface: each one's triangle and the weights of its corners. Always the same."""
    total = np.cumsum(areas, dtype=np.float64)
    chosen = np.searchsorted(total, (np.arange(count) + 0.5) / max(count, 1) * total[-1])
    weights = np.random.default_rng(0).standard_exponential((count, 3))
    return chosen, weights / weights.sum(1, keepdims=True)
