"""Scans made from the built-in rooms, so that tests know what is in them."""

import numpy as np
import trimesh

from indexing.rooms.furniture.furnish import furnish
from indexing.rooms.gallery import open_rooms


def write_scan(path, kind="Bedroom", points=3000):
    mesh = furnish(next(room for room in open_rooms() if room.scene_type == kind)).see_through()
    xyz, chosen = mesh.sample(points)
    trimesh.PointCloud(xyz, mesh.colours[chosen].astype(np.uint8)).export(path)
    return path
