"""PLY, OBJ and glTF scans, read with trimesh. Surfaces become points that carry their colour or texture."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.obj import load_obj
from trimesh.exchange.ply import load_ply
from trimesh.resolvers import FilePathResolver

from indexing.errors import InputError
from indexing.progress import notice
from indexing.rooms.drawing.mesh import sample_triangles, triangle_areas
from indexing.rooms.scans.colours import UNCOLOURED, from_linear, to_bytes
from indexing.rooms.scans.formats import CUT_SHORT, MAX_MESH_BYTES, check_count
from indexing.rooms.scans.ply import read_header, read_vertices
from indexing.rooms.scans.tables import ENOUGH, Points, named_columns, unnamed_columns
from indexing.rooms.scans.text import count_in, sample_lines

_SAMPLES = ENOUGH
_TEXTURE_SIDE = 2048
_TEXTURE_FORMATS = ("JPEG", "MPO", "PNG", "WEBP", "BMP", "TIFF", "TGA")  # Pillow would hand some others to a program


@dataclass(frozen=True)
class Part:
    vertices: np.ndarray
    faces: np.ndarray | None
    rgb: np.ndarray | None = None  # per vertex, 0-255
    visual: Any = None  # trimesh's, for a texture or a material's plain colour
    face_rgb: np.ndarray | None = None


class _Beside(FilePathResolver):
    """Materials and textures come only from the scan's own folder. trimesh says nothing of those it cannot find."""

    def get(self, name: str) -> bytes:
        try:
            return super().get(unquote(name) if self.file_name.lower().endswith(".gltf") else name.replace("\\", "/"))
        except (OSError, ValueError):
            if name.lower().endswith(".bin"):
                raise InputError(f"it needs {name}, which is not in its folder") from None
            notice(f"{self.file_name} refers to {name.strip()}, which is not in its folder")
            raise


def read_mesh(path: Path) -> Points:
    """A dense mesh that has no texture is read as its vertices, in little memory."""
    suffix = path.suffix.lower()
    if suffix == ".ply" and (header := read_header(path)).vertices_suffice:
        return read_vertices(path, header)
    if suffix == ".obj":
        vertices, texture_points = count_in(path, b"\nv ", b"\nvt ")
        check_count(vertices)
        if vertices > ENOUGH and not texture_points:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                lines = (line[2:] for line in file if line.startswith("v "))
                return unnamed_columns(np.loadtxt(sample_lines(lines, vertices)))
    parts = {".ply": read_ply, ".obj": _read_obj}.get(suffix, _read_gltf)(path)
    parts = [part for part in parts if len(part.vertices)]
    if not parts:
        raise InputError("it holds no points")
    areas = [0.0 if part.faces is None else float(_areas(part).sum()) for part in parts]
    pieces = [
        _sample(part, round(_SAMPLES * area / sum(areas))) if area else (part.vertices, part.rgb)
        for part, area in zip(parts, areas, strict=True)
    ]
    xyz = np.concatenate([positions for positions, _ in pieces])
    if all(rgb is None for _, rgb in pieces):
        return xyz, None
    return xyz, np.concatenate([np.full(at.shape, UNCOLOURED) if rgb is None else rgb for at, rgb in pieces])


def _check_text_size(path: Path) -> None:
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"it is over the limit of {MAX_MESH_BYTES // 10**6} MB for a mesh as text; save it as GLB")


def read_ply(path: Path) -> list[Part]:
    header = read_header(path)
    check_count(declared_faces := header.counts.get("face", 0), "faces")
    if header.encoding == "ascii":
        _check_text_size(path)
    with path.open("rb") as file:
        loaded = load_ply(file, resolver=_Beside(str(path)))
    raw = loaded["metadata"]["_ply_raw"]["vertex"]
    xyz, rgb = named_columns({name: raw["data"][name] for name in raw["properties"]})
    faces = _triangles(loaded.get("faces"))
    if len(xyz) < header.counts["vertex"] or (0 if faces is None else len(faces)) < declared_faces:
        raise InputError(CUT_SHORT)
    if header.textured and "visual" in loaded:
        return [Part(loaded["vertices"], faces, None, loaded["visual"])]
    painted = to_bytes(loaded.get("face_colors"))
    matching = painted is not None and faces is not None and len(painted) == len(faces)
    return [Part(xyz, faces, to_bytes(rgb), face_rgb=painted if matching else None)]


def _read_obj(path: Path) -> list[Part]:
    _check_text_size(path)
    with path.open("rb") as file:
        loaded = load_obj(file, resolver=_Beside(str(path)))
    entries = [entry for entry in loaded.get("geometry", {"": loaded}).values() if entry.get("vertices") is not None]
    return [
        Part(
            entry["vertices"], _triangles(entry.get("faces")), to_bytes(entry.get("vertex_colors")), entry.get("visual")
        )
        for entry in entries
    ]


def _read_gltf(path: Path) -> list[Part]:
    header = _gltf_header(path)
    for accessor in header.get("accessors", ()):
        check_count(accessor["count"] // (3 if accessor["type"] == "SCALAR" else 1))
    if unread := {"EXT_meshopt_compression", "KHR_meshopt_compression"} & {*header.get("extensionsRequired", ())}:
        raise InputError(f"it needs {min(unread)}; export it uncompressed or with Draco")
    scene = trimesh.load_scene(path, resolver=_Beside(str(path)), process=False)
    nodes = [scene.graph[node] for node in scene.graph.nodes_geometry]
    check_count(sum(len(scene.geometry[name].vertices) for _, name in nodes))
    check_count(sum(len(getattr(scene.geometry[name], "faces", ())) for _, name in nodes), "faces")
    parts = []
    for transform, name in nodes:
        geometry = scene.geometry[name]
        visual = getattr(geometry, "visual", None)
        if getattr(visual, "kind", None) == "vertex":
            colours = visual.vertex_colors  # type: ignore[union-attr]
        else:
            colours = getattr(visual, "vertex_attributes", {}).get("color")
        rgb = to_bytes(colours)
        # glTF's vertex colours are linear by its specification, but bytes are what scanners copy from photographs.
        if rgb is not None and (colours.dtype != np.uint8 or "Blender" in header["asset"].get("generator", "")):
            rgb = from_linear(rgb)
        vertices = trimesh.transform_points(geometry.vertices, transform)
        parts.append(Part(vertices, _triangles(getattr(geometry, "faces", None)), rgb, visual))
    if header.get("images") and all(part.rgb is None and _texture(part) is None for part in parts):
        notice(f"{path.name} is shown without its textures, which must be JPEG, PNG or WebP")
    return parts


def _gltf_header(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".gltf":
        return json.loads(path.read_bytes())
    with path.open("rb") as file:
        magic, _, length, json_length, _ = struct.unpack("<4s4I", file.read(20).ljust(20))
        if magic != b"glTF":
            raise InputError("it has no GLB header")
        if max(length, json_length) > path.stat().st_size:
            raise InputError(CUT_SHORT)
        return json.loads(file.read(json_length))


def _triangles(faces: Any) -> np.ndarray | None:
    return None if faces is None or not len(faces) else np.asarray(trimesh.geometry.triangulate_quads(faces))


def _areas(part: Part) -> np.ndarray:
    return np.nan_to_num(triangle_areas(np.asarray(part.vertices, np.float64)[part.faces]), posinf=0)


def _sample(part: Part, count: int) -> Points:
    assert part.faces is not None
    chosen, weights = sample_triangles(_areas(part), count)
    corners = part.faces[chosen]

    def blend(values: np.ndarray) -> np.ndarray:
        return np.einsum("nc,ncd->nd", weights, np.asarray(values)[corners])

    material = getattr(part.visual, "material", None)
    if (texture := _texture(part)) is not None:
        return blend(part.vertices), _look_up(texture, blend(part.visual.uv))
    if part.rgb is not None:
        return blend(part.vertices), blend(part.rgb)
    if part.face_rgb is not None:
        return blend(part.vertices), part.face_rgb[chosen]
    if getattr(material, "baseColorFactor", None) is not None:
        return blend(part.vertices), np.tile(from_linear(material.baseColorFactor[:3]), (count, 1))  # type: ignore[union-attr]
    if "kd" in getattr(material, "kwargs", ()):
        return blend(part.vertices), np.tile(material.diffuse[:3], (count, 1))  # type: ignore[union-attr]
    return blend(part.vertices), None


def _texture(part: Part) -> Image.Image | None:
    """Some exporters light a scan by making it glow. trimesh stands in a tiny image for a missing one."""
    material = getattr(part.visual, "material", None)
    found = filter(None, (getattr(material, name, None) for name in ("baseColorTexture", "emissiveTexture", "image")))
    mapped = getattr(part.visual, "uv", None) is not None
    texture = next((texture for texture in found if mapped and min(texture.size) > 2), None)
    if texture is not None and texture.format not in (None, *_TEXTURE_FORMATS):  # None: a copy, decoded already
        raise InputError(f"its texture is {texture.format}; save it as JPEG or PNG")
    return texture


def _look_up(texture: Image.Image, uv: np.ndarray) -> np.ndarray:
    texture.draft("RGB", (_TEXTURE_SIDE, _TEXTURE_SIDE))
    pixels = np.asarray(texture.convert("RGB").reduce(max(1, min(texture.size) // _TEXTURE_SIDE)))
    height, width, _ = pixels.shape
    return pixels[((1 - uv[:, 1]) * height).astype(int) % height, (uv[:, 0] * width).astype(int) % width]
