"""Okapi BM25, with a room's object labels as its document."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from indexing.rooms.room import Room
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.model import RoomModel
from zoo.rooms.names import singular, tokenize

K1, B = 1.5, 0.75

Labels = dict[int, list[str]]  # the words of each object's label, by its id


@dataclass(frozen=True)
class Postings:
    rooms: Sequence[Labels]
    columns: dict[str, int]
    weights: sparse.csc_array  # (rooms, words)


class Bm25Model(RoomModel):
    def encode_rooms(self, rooms: Sequence[Room]) -> list[Labels]:
        words = {label: _words(label) for label in {item.label for room in rooms for item in room.objects}}
        return [{item.id: words[item.label] for item in room.objects} for room in rooms]

    def build_index(self, encoded: Sequence[Labels]) -> Postings:
        columns: dict[str, int] = {}
        counts = [Counter(word for words in room.values() for word in words) for room in encoded]
        cells = [(r, columns.setdefault(w, len(columns)), n) for r, room in enumerate(counts) for w, n in room.items()]
        row, column, count = np.array(cells, dtype=int).reshape(-1, 3).T
        lengths, holders = np.array([room.total() for room in counts]), np.bincount(column)
        rarity = np.log(1 + (len(encoded) - holders + 0.5) / (holders + 0.5))
        weight = rarity[column] * count * (K1 + 1) / (count + K1 * (1 - B + B * lengths[row] / lengths.mean()))
        return Postings(encoded, columns, sparse.csc_array((weight, (row, column)), (len(encoded), len(columns))))

    def score(self, dialogue: Dialogue, index: Postings) -> np.ndarray:
        known = {index.columns[word] for word in _words(dialogue.joined) if word in index.columns}
        return index.weights[:, sorted(known)].sum(1)

    def matched_objects(self, dialogue: Dialogue, index: Postings, rows: Sequence[int]) -> list[tuple[int, ...]]:
        said = set(_words(dialogue.joined))
        return [tuple(item for item, words in index.rooms[row].items() if said & set(words[-1:])) for row in rows]


def _words(text: str) -> list[str]:
    return [singular(token) for token in tokenize(text) if token not in ".,"]
