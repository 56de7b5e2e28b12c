"""The rooms and descriptions that room models are trained on: train rooms only."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice
from indexing.rooms.room import Room
from training.rooms.generated import generated_descriptions
from training.rooms.recipes import RoomSettings
from zoo.datasets.rooms import Description, by_room, find_rooms, has_descriptions, is_development, read_descriptions
from zoo.rooms.token_rooms import TokenRoom

CREDITS = {
    "scanrefer": "ScanRefer (Chen et al., CC BY-NC-SA 3.0)",
    "phrases": "phrases cut from ScanRefer by Chat-3D (Wang et al.)",
    "nr3d": "Nr3D (Achlioptas et al.)",
    "sr3d": "Sr3D (Achlioptas et al.)",
    "sqa3d": "SQA3D (Ma et al., CC BY 4.0)",
    "3dllm": "3D-LLM (Hong et al., machine-written)",
    "scenedepict": "SceneDepict-3D2T (Feng et al.)",
    "generated": "templates about generated rooms",
}
# How readily a description is drawn. A room's descriptions from one source count for PLENTY at most.
SOURCE_WEIGHTS = {"scanrefer": 3.0, "nr3d": 1.0, "phrases": 0.4, "sqa3d": 0.3, "sr3d": 0.3, "3dllm": 0.5}
PLENTY = 40


@dataclass(frozen=True)
class Corpus:
    rooms: dict[str, Room]
    descriptions: list[Description]

    @cached_property
    def texts(self) -> dict[str, list[Description]]:
        return by_room(self.descriptions)


def corpus_for(settings: RoomSettings) -> Corpus:
    """From every one of the sources that the data folder holds."""
    if (root := settings.data) is None:
        raise InputError("give --data, the folder with the training descriptions")
    present = [source for source in settings.sources if has_descriptions(source, root, "train")]
    if not present:
        raise InputError(f"{root} has no training descriptions of {', '.join(settings.sources)}")
    for source in sorted(set(settings.sources) - set(present)):
        notice(f"{root} has no training file of {source}: training without it")
    rows = [row for source in present for row in read_descriptions(source, root, "train") if row.text.strip()]
    rows = [row for row in rows if not (settings.hold_out and is_development(row.room))]
    found = find_rooms(root, settings.rooms).items()
    rooms = {key: room for key, room in found if (room.objects or isinstance(room, TokenRoom)) and room.split != "val"}
    kept = [row for row in rows if row.room in rooms]
    if not kept:
        raise InputError(f"none of the descriptions under {root} is of a training room with labels or features")
    if len(kept) < len(rows):
        notice(f"{len(rows) - len(kept):,} of {len(rows):,} descriptions are of no known training room: left out")
    if settings.generated_rooms and isinstance(rooms[kept[0].room], TokenRoom):
        raise InputError("generated rooms have no precomputed features: set --generated-rooms 0")
    for room, descriptions in generated_descriptions(settings.generated_rooms):
        rooms[room.id] = room
        kept += descriptions
    return Corpus({row.room: rooms[row.room] for row in kept}, kept)


def text_odds(descriptions: list[Description]) -> np.ndarray:
    """The probability of drawing each of one room's descriptions."""
    counts = Counter(row.source for row in descriptions)
    odds = np.array([SOURCE_WEIGHTS.get(row.source, 1.0) * min(1, PLENTY / counts[row.source]) for row in descriptions])
    return odds / odds.sum()


def describe_data(corpus: Corpus) -> dict[str, Any]:
    """A record's account of its training data and their terms."""
    counts = Counter(row.source for row in corpus.descriptions)
    scans = len({row.room for row in corpus.descriptions if row.source != "generated"})
    texts = "; ".join(f"{count:,} from {CREDITS[source]}" for source, count in counts.items())
    return {
        "training_data": f"{scans} train scans of ScanNet (Dai et al.). Descriptions: {texts}.",
        "licence": "Non-commercial research and education only (ScanNet Terms of Use; CC BY-NC-SA 3.0)",
    }
