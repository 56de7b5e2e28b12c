"""A labelled room as arrays: the numbers that the `*.objects` models learn from."""

from dataclasses import dataclass

import numpy as np

from indexing.rooms.room import Room
from zoo.rooms.names import canonical

OBJECT_FEATURES = 26
COLOUR_FEATURES = 11  # the first ones
LIGHTNESS, CHROMA = 0, 9  # their columns
_RGB_TO_LMS = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_LMS_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


@dataclass(frozen=True)
class ObjectTable:
    ids: np.ndarray  # (objects,)
    labels: list[str]  # canonical
    features: np.ndarray  # (objects, OBJECT_FEATURES), each of order 1; none depends on how the room is turned
    boxes: np.ndarray  # (objects, 10): centre, half extents, the way it faces (x, y), the way to the room's middle

    @classmethod
    def of(cls, room: Room, jitter: np.random.Generator | None = None) -> "ObjectTable":
        """`jitter` disturbs sizes and colours, so that training cannot learn rooms by heart."""
        items = room.objects
        labels = [canonical(item.label) for item in items]
        centre = np.array([item.center for item in items], dtype=float)
        half = np.maximum(np.array([item.size for item in items], dtype=float) / 2, 0.01)
        rgb = np.array([item.rgb or (np.nan,) * 3 for item in items], dtype=float)
        if jitter is not None:
            centre += jitter.normal(0, 0.02, centre.shape)
            half *= np.exp(jitter.normal(0, 0.05, half.shape))
            rgb = np.clip(rgb * np.exp(jitter.normal(0, 0.06)) + jitter.normal(0, 1.5, rgb.shape), 0, 255)
        low, high = (centre - half).min(0), (centre + half).max(0)
        centre -= [*(low + high)[:2] / 2, low[2]]
        extent = (high - low)[:2] / 2
        clearance = extent - np.abs(centre[:, :2]) - half[:, :2]  # to the nearer wall along x, and along y
        kinds = np.unique(labels, return_inverse=True)[1]
        peers = (kinds[:, None] == kinds).astype(float)
        copies = peers.sum(1)
        log_size = np.log(2 * half)
        colour = _colour_features(rgb)
        compared = np.stack([log_size.sum(1) / 2, 2 * centre[:, 2], colour[:, 0]], axis=1)
        columns = (
            colour,
            np.sort(log_size[:, :2]),
            log_size[:, 2],
            centre[:, 2] - half[:, 2],
            centre[:, 2] + half[:, 2] - 1,
            np.log(np.sort(clearance).clip(0) + 0.2),
            2 * np.abs(centre[:, :2] / extent).max(1) - 1,
            np.log(copies),
            copies > 1,
            np.full(len(items), np.log(len(items) / 28)),
            np.full(len(items), np.log(extent.prod() / 6)),
            compared - peers @ compared / copies[:, None],
        )
        inward = -centre[:, :2] / (np.hypot(*centre[:, :2].T)[:, None] + 0.5)
        boxes = np.column_stack([centre, half, _fronts(centre, half, clearance), inward])
        ids = np.array([item.id for item in items])
        return cls(ids, labels, np.column_stack(columns).astype(np.float32), boxes.astype(np.float32))

    def gaps(self) -> np.ndarray:
        """(objects, objects, 3): the free space between two boxes along each axis, negative where they overlap."""
        centre, half = self.boxes[:, :3], self.boxes[:, 3:6]
        return np.abs(centre[:, None] - centre) - half[:, None] - half


def oklab(rgb: np.ndarray) -> np.ndarray:
    return np.cbrt((rgb / 255) ** 2.2 @ _RGB_TO_LMS.T) @ _LMS_TO_OKLAB.T


def _colour_features(rgb: np.ndarray) -> np.ndarray:
    """Oklab, alone and against the room's mean, which stands in for its lighting. Zeros where there is no colour."""
    known = ~np.isnan(rgb[:, 0])
    lab = oklab(np.nan_to_num(rgb))
    relative = lab - lab[known].mean(0) if known.any() else lab
    chroma = np.hypot(lab[:, 1], lab[:, 2])[:, None]
    columns = (
        6 * (lab[:, 0] - 0.5),
        np.arcsinh(40 * lab[:, 1:]),
        6 * relative[:, 0],
        np.arcsinh(40 * relative[:, 1:]),
        np.arcsinh(40 * chroma) - 1,
        2 * lab[:, 1:] / (chroma + 0.01),
        10 * chroma,
        np.ones(len(rgb)),
    )
    return np.column_stack(columns) * known[:, None]


def _fronts(centre: np.ndarray, half: np.ndarray, clearance: np.ndarray) -> np.ndarray:
    """A guess at which way each object faces: away from the nearest wall, and across its own long side."""
    along_x = clearance[:, 0] - clearance[:, 1] + 0.7 * np.log(half[:, 0] / half[:, 1])
    weight = (1 - np.tanh(1.5 * along_x)) / 2
    return -np.tanh(3 * centre[:, :2]) * np.stack([weight, 1 - weight], axis=1)
