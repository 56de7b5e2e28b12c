"""RoMa and VSE∞: a room is an unordered set of tokens, a text is another, and each is pooled to a vector.

The record's config:
    pooling       "dual-attention" (RoMa) or "gpo" (VSE∞)
    tokens        "objects", or "features" for rooms given as precomputed token sets
    token_width   of a room's tokens
    text_width    of the text encoder's
    width         of the shared space
    by_sentence   encode each sentence alone, so that a turn encodes only what is new and no text is cut short
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from indexing.errors import InputError
from indexing.remembered import Remembered
from indexing.rooms.room import Room
from zoo.compute import Compute
from zoo.methods.roma.pooling import POOLINGS
from zoo.methods.roma.text import TextEncoder, text_encoder
from zoo.records import ModelRecord
from zoo.rooms.dialogue import Dialogue, split_sentences
from zoo.rooms.model import DualEncoder
from zoo.rooms.objects import ObjectTable
from zoo.rooms.token_rooms import TokenRoom

_BATCH = 64
_RECENT_TEXTS = 4096


class RomaModel(DualEncoder):
    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        config = record.config
        inputs, width = config["token_width"], config["width"]
        self.needs_labels = config["tokens"] == "objects"
        self.room_linear = nn.Linear(inputs, width)
        self.room_mlp = nn.Sequential(
            nn.Linear(inputs, width // 2), nn.BatchNorm1d(width // 2), nn.ReLU(), nn.Linear(width // 2, width)
        )
        self.text_linear = nn.Linear(config["text_width"], width)
        self.room_pool, self.text_pool = (POOLINGS[config["pooling"]](width) for _ in range(2))
        self._labels: dict[str, np.ndarray] = {}
        self._vectors = Remembered[str, np.ndarray](_RECENT_TEXTS)

    @property
    def text(self) -> TextEncoder:
        return text_encoder(str(self.record.backbone), self.compute)

    def passages(self, text: str) -> list[str]:
        """The pieces of a text that the frozen encoder sees."""
        sentences = self.record.config["by_sentence"] and split_sentences(text)
        return [" ".join(sentence.split()).rstrip(". ") for sentence in sentences] if sentences else [text]

    def room_tokens(self, room: Room, jitter: np.random.Generator | None = None) -> np.ndarray:
        """An object's token is its label, as the text encoder reads it, and its colour, size and place."""
        if not self.needs_labels:
            if not isinstance(room, TokenRoom):
                raise InputError(f"{self.record.name} ranks precomputed features: give their .npy file as the rooms")
            if (tokens := room.tokens()).shape[1] != self.room_linear.in_features:
                raise InputError(f"{room.features} has width {tokens.shape[1]}, not {self.room_linear.in_features}")
            return tokens
        table = ObjectTable.of(room, jitter)
        self._learn_labels(table.labels)
        return np.hstack([np.stack([self._labels[label] for label in table.labels]), table.features])

    def embed_rooms(self, token_sets: Sequence[np.ndarray]) -> Tensor:
        tokens, lengths = self._stack(token_sets)
        return self.room_pool(self.room_linear(tokens) + self.room_mlp(tokens), lengths)

    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        passages = [self.passages(text) for text in texts]
        features = iter(self.text.tokens([passage for text in passages for passage in text]))
        tokens, lengths = self._stack([np.concatenate([next(features) for _ in text]) for text in passages])
        return self.text_pool(self.text_linear(tokens), lengths)

    def encode_rooms(self, rooms: Sequence[Room]) -> list[np.ndarray]:
        batches = (rooms[at : at + _BATCH] for at in range(0, len(rooms), _BATCH))
        with torch.no_grad():
            vectors = [self.embed_rooms([self.room_tokens(room) for room in batch]) for batch in batches]
        return [vector for batch in vectors for vector in batch.cpu().numpy()]

    def build_index(self, encoded: Sequence[np.ndarray]) -> Any:
        return np.stack(encoded)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return np.stack(self._vectors.get(texts, self._encode_texts))

    def _encode_texts(self, texts: list[str]) -> np.ndarray:
        with torch.no_grad():
            return self.embed_texts(texts).cpu().numpy()

    def room_vectors(self, index: Any) -> np.ndarray:
        return index

    def prepare(self, dialogues: Sequence[Dialogue], index: Any, asking: bool = False) -> None:
        if self.record.config["by_sentence"]:
            texts = {text for dialogue in dialogues for text in dialogue.texts}
            self.text.prepare(passage for text in texts for passage in self.passages(text))

    def _learn_labels(self, labels: list[str]) -> None:
        new = sorted({label for label in labels if label not in self._labels})
        for label, tokens in zip(new, self.text.tokens(new), strict=True):
            self._labels[label] = tokens.mean(0, dtype=np.float32)

    def _stack(self, token_sets: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        device = self.text_linear.weight.device
        lengths = torch.tensor([len(tokens) for tokens in token_sets], device=device)
        tokens = torch.from_numpy(np.concatenate(token_sets)).to(device).float()
        return tokens, lengths
