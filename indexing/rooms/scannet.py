"""ScanNet's own layout: a folder a scene, with its mesh, segments, aggregation and axis alignment."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from indexing.cache import cache_dir, cached_json
from indexing.digests import digest_of, file_digests
from indexing.errors import InputError, first_line
from indexing.rooms.jsonl import room_from_record
from indexing.rooms.room import Room

MESH_ENDING = "_vh_clean_2.ply"
_FORMAT = 1  # of the cached boxes


def is_scene(mesh: Path) -> bool:
    """Whether this is a scene's mesh in its own folder, or at least with its labels beside it."""
    scene = mesh.name.removesuffix(MESH_ENDING)
    return scene != mesh.name and (mesh.parent.name == scene or mesh.with_name(f"{scene}.aggregation.json").exists())


def read_scene(mesh: Path) -> Room:
    """A scene without an aggregation file, as in ScanNet's test set, is an unlabelled scan."""
    scene = mesh.name.removesuffix(MESH_ENDING)
    endings = ("_vh_clean_2.0.010000.segs.json", ".aggregation.json", ".txt")
    segments, aggregation, facts = (mesh.with_name(scene + ending) for ending in endings)
    if not aggregation.exists():
        return Room(scene, scan=mesh)
    digests = file_digests([mesh, segments, aggregation], str(mesh))
    for found in digests:
        if isinstance(found, InputError):
            raise found
    try:
        text = facts.read_text(encoding="utf-8-sig") if facts.exists() else ""
        fields = {name: value.strip() for name, value in re.findall(r"^(\w+) *=(.*)$", text, re.MULTILINE)}
        alignment = tuple(map(float, fields.get("axisAlignment", "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1").split()))
        kept = cache_dir("scannet") / f"{digest_of(digests, alignment, _FORMAT)}.json"
        objects = cached_json(kept, lambda: _objects(mesh, segments, aggregation, alignment))
        room = room_from_record({"scene_id": scene, "objects": objects, "scene_type": fields.get("sceneType")})
    except InputError as error:
        raise InputError(f"{scene}: {error}") from error
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(f"{scene}: its ScanNet files are damaged ({first_line(error)})") from error
    return replace(room, scan=mesh, alignment=alignment)


def _objects(mesh: Path, segments: Path, aggregation: Path, alignment: tuple[float, ...]) -> list[dict[str, Any]]:
    import numpy as np

    from indexing.rooms.scans.meshes import read_ply

    (part,) = read_ply(mesh)
    segment = np.array(json.loads(segments.read_bytes())["segIndices"])
    if len(segment) != len(part.vertices):
        raise InputError(f"its mesh has {len(part.vertices):,} vertices but {len(segment):,} segment indices")
    matrix = np.reshape(alignment, (4, 4))
    xyz = part.vertices @ matrix[:3, :3].T + matrix[:3, 3]
    objects = []
    for group in json.loads(aggregation.read_bytes())["segGroups"]:
        if (inside := np.isin(segment, group["segments"])).any():
            low, high = xyz[inside].min(0), xyz[inside].max(0)
            rgb = None if part.rgb is None else [round(value) for value in part.rgb[inside].mean(0).tolist()]
            box = {"center": ((low + high) / 2).round(3).tolist(), "size": (high - low).round(3).tolist()}
            objects.append({"id": group["objectId"], "label": group["label"], "rgb": rgb, **box})
    return objects
