"""Draws a cloud without holes: each point is a disc lying in its surface, blended with its neighbours."""

import numpy as np
from PIL import Image

from indexing.rooms.drawing.camera import Camera
from indexing.rooms.drawing.mesh import unit
from indexing.rooms.drawing.raster import occlusion, runs, to_picture
from indexing.rooms.scans.cloud import Cloud

_SHARPNESS = 6.0  # of the Gaussian across a disc: the nearest point's colour wins, with a soft border
_LARGEST = 14.0  # pixels of radius, which bounds the work for a sparse cloud seen from close by


def draw_cloud(cloud: Cloud, camera: Camera, shown: np.ndarray | bool = True) -> Image.Image:
    """An RGBA picture of the `shown` points, clear where nothing is seen."""
    width, height = camera.width, camera.height
    across, down, depth = camera.project(cloud.xyz).T
    margin = _LARGEST * depth
    seen = shown & (depth > camera.near) & (across > -margin) & (across < width * depth + margin)
    seen = np.flatnonzero(seen & (down > -margin) & (down < height * depth + margin))
    cloud, depth = cloud.keep(seen), depth[seen]
    x, y = across[seen] / depth, down[seen] / depth

    disc, pixel, distance = _fragments(x, y, *_ellipses(cloud, camera, depth), width, height)
    nearest = np.full(width * height, np.inf, np.float32)
    np.minimum.at(nearest, pixel, (depth + 1.5 * cloud.radii)[disc])
    front = np.flatnonzero(depth[disc] <= nearest[pixel])
    disc, pixel, weight = disc[front], pixel[front], np.exp(-_SHARPNESS * distance[front])
    total = np.bincount(pixel, weight, width * height)
    channels = (*cloud.lit().T, 1 / depth)
    sums = [np.bincount(pixel, weight * channel[disc], width * height) for channel in channels]
    blended = (np.stack(sums, -1) / np.maximum(total, 1e-12)[:, None]).astype(np.float32).reshape(height, width, 4)
    shade = occlusion(blended[..., 3], width // 24, 0.15 if cloud.coloured else 0.5)
    return to_picture(blended[..., :3] * shade[..., None], blended[..., 3] > 0)


def _ellipses(cloud: Cloud, camera: Camera, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each disc's outline as a covariance in pixels: xx, xy and yy."""
    axes = camera.axes.astype(np.float32)
    rays = unit((cloud.xyz - camera.eye.astype(np.float32)) @ axes.T)
    normals = cloud.normals @ axes.T
    slope_x, slope_y = rays[:, 0] / rays[:, 2], rays[:, 1] / rays[:, 2]
    tilt_x, tilt_y = normals[:, 0] - slope_x * normals[:, 2], normals[:, 1] - slope_y * normals[:, 2]
    area = np.minimum(cloud.radii * camera.focal / depth, _LARGEST) ** 2
    flat = 0.9  # discs keep a little thickness, since their normals are estimates
    return (
        area * (1 + slope_x**2 - flat * tilt_x**2) + 0.5,
        area * (slope_x * slope_y - flat * tilt_x * tilt_y),
        area * (1 + slope_y**2 - flat * tilt_y**2) + 0.5,
    )


def _fragments(
    x: np.ndarray, y: np.ndarray, xx: np.ndarray, xy: np.ndarray, yy: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every pixel inside every ellipse: the ellipse, the pixel, and its squared distance from 0 to 1 at the rim."""
    first, last = np.ceil(y - np.sqrt(yy)).clip(0, None), np.floor(y + np.sqrt(yy)).clip(None, height - 1)
    disc, step = runs(np.maximum(last - first + 1, 0).astype(int))
    row = first[disc] + step.astype(np.float32)
    rise = row - y[disc]
    used = np.minimum(rise**2 / yy[disc], 1)
    middle, spread = x[disc] + (xy / yy)[disc] * rise, (xx - xy**2 / yy)[disc]
    half = np.sqrt(spread * (1 - used))
    left, right = np.ceil(middle - half).clip(0, None), np.floor(middle + half).clip(None, width - 1)
    span, step = runs(np.maximum(right - left + 1, 0).astype(int))
    distance = used[span] + ((left - middle)[span] + step.astype(np.float32)) ** 2 / spread[span]
    return disc[span], (row * width + left).astype(int)[span] + step, distance
