"""What the matcher sees of an object, and of a pair of objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from zoo.rooms.objects import ObjectTable

PAIR_FEATURES = 18


@dataclass(frozen=True)
class Scene:
    """The objects of many rooms in one table, room after room."""

    labels: list[str]  # distinct
    label: np.ndarray  # (objects,) position in `labels`
    room: np.ndarray  # (objects,)
    ids: np.ndarray  # (objects,)
    features: torch.Tensor  # (objects, OBJECT_FEATURES)
    boxes: torch.Tensor  # (objects, 10)
    rooms: int

    @classmethod
    def of(cls, tables: Sequence[ObjectTable]) -> "Scene":
        positions: dict[str, int] = {}
        label = [positions.setdefault(name, len(positions)) for table in tables for name in table.labels]
        return cls(
            list(positions),
            np.array(label),
            np.repeat(np.arange(len(tables)), [len(table.labels) for table in tables]),
            np.concatenate([table.ids for table in tables]),
            torch.from_numpy(np.concatenate([table.features for table in tables])),
            torch.from_numpy(np.concatenate([table.boxes for table in tables])),
            len(tables),
        )


def pair_features(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """Where `first` is, seen from `second`. Both are (10, pairs): rows of ObjectTable.boxes, transposed for speed."""
    offset = first[:3] - second[:3]
    reach = first[3:6] + second[3:6]
    gap = (offset.abs() - reach).clamp(min=0)
    flat_gap = torch.hypot(gap[0], gap[1])
    distance = torch.hypot(offset[0], offset[1])
    shared = torch.minimum(reach[:2] - offset[:2].abs(), 2 * torch.minimum(first[3:5], second[3:5])).clamp(min=0)
    overlap = shared[0] * shared[1] / 4
    direction = offset[:2] / (distance + 0.1)
    inward = first[8:10] + second[8:10]

    def ahead(front: torch.Tensor) -> torch.Tensor:
        return direction[0] * front[0] + direction[1] * front[1]

    def rightward(front: torch.Tensor) -> torch.Tensor:
        return direction[1] * front[0] - direction[0] * front[1]

    columns = (
        torch.log(flat_gap + 0.1),
        torch.log(flat_gap + gap[2] + 0.05),
        torch.log(distance + 0.2),
        flat_gap / 2,
        torch.tanh(2 * offset[2]),
        torch.tanh(4 * (offset[2] - reach[2])),  # first's underside over second's top
        torch.tanh(4 * (offset[2] + reach[2])),
        torch.tanh(3 * (offset[2] - first[5] + second[5])),  # underside against underside
        overlap / (first[3] * first[4]),
        overlap / (second[3] * second[4]),
        ahead(second[6:8]),
        ahead(first[6:8]),
        rightward(second[6:8]),
        rightward(first[6:8]),
        rightward(inward),
        ahead(inward),
        first[6] * second[6] + first[7] * second[7],
        torch.log((first[3] + first[4]) / (second[3] + second[4])) / 2,
    )
    return torch.stack(columns, dim=1)
