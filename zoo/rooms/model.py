"""What a room model implements."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from indexing.errors import InputError
from indexing.rooms.room import Room
from zoo.language_model import LanguageModel
from zoo.model import ZooModel
from zoo.rooms.dialogue import Dialogue, Question


class RoomModel(ZooModel):
    """Scores every room of an index for a dialogue. It keeps no state about a gallery or a visitor.

    `encode_rooms` does the slow work, room by room; `build_index` only gathers the results. That is how a visitor's
    rooms join a prepared gallery.
    """

    needs_labels: bool = True  # False for a model that looks at scans
    asks_questions: ClassVar[bool] = False
    controls: ClassVar[tuple[str, ...]] = ()  # ways to switch a part of the method off, for evaluation
    control: str | None = None  # the one in force

    def encode_rooms(self, rooms: Sequence[Room]) -> list[Any]:
        """One entry a room. None marks a room that could not be read, after a notice naming the cause."""
        raise NotImplementedError

    def build_index(self, encoded: Sequence[Any]) -> Any:
        raise NotImplementedError

    def score(self, dialogue: Dialogue, index: Any) -> np.ndarray:
        """One score a room, higher is better."""
        raise NotImplementedError

    def matched_objects(self, dialogue: Dialogue, index: Any, rows: Sequence[int]) -> list[tuple[int, ...]]:
        """For each of these rooms, the ids of the objects that the dialogue seems to speak of."""
        return [() for _ in rows]

    def ask(self, dialogue: Dialogue, index: Any) -> Question | None:
        return None

    def prepare(self, dialogues: Sequence[Dialogue], index: Any, asking: bool = False) -> None:
        """Do in one batch what scoring these dialogues, or asking on, will need. For data sets: it may use the disk."""

    def use_language_model(self, model: LanguageModel | None, prompts: Path | None = None, seed: int = 0) -> bool:
        """Have it word questions and summaries, by these prompts. False if this model has no use for one."""
        return False


def as_room_model(model: ZooModel) -> RoomModel:
    if not isinstance(model, RoomModel):
        raise InputError(f"{model.record.name} ranks images, not rooms")
    return model


class DualEncoder(RoomModel):
    """A model with texts and rooms in one space, which is all that IDeal's dialogue needs."""

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, (texts, width). A text may be of any length."""
        raise NotImplementedError

    def room_vectors(self, index: Any) -> np.ndarray:
        """One unit vector a room, (rooms, width)."""
        raise NotImplementedError

    def score_vector(self, vector: np.ndarray, index: Any) -> np.ndarray:
        return self.room_vectors(index) @ vector

    def score_text(self, text: str, index: Any) -> np.ndarray:
        """Override it to score by phrases or views, on the same scale as `score_vector`."""
        return self.score_vector(self.encode_texts([text])[0], index)

    def score(self, dialogue: Dialogue, index: Any) -> np.ndarray:
        return self.score_text(dialogue.joined, index)
