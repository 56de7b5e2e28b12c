"""A gallery as the relations model holds it, and what one text says about each of its rooms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch

from indexing.remembered import Remembered
from zoo.methods.relations.answers import Reading, read_reply
from zoo.methods.relations.candidates import Forest, Node, plant, trees_of
from zoo.methods.relations.facts import ABSENT, Facts, FactTable
from zoo.methods.relations.geometry import Scene
from zoo.methods.relations.lexicon import Lexicon, Reader
from zoo.methods.relations.matcher import Match, Matcher, Objects
from zoo.methods.relations.parser import Graph
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.names import COLOURS, everyday
from zoo.rooms.objects import ObjectTable

DENIAL = 4.0  # nats against a room that has what was denied: heavy, but a good description outweighs a mistake
NOTICEABLE = 0.5  # metres: things smaller than this are asked about less readily
EASE = {"exists": 1.0, "colour": 1.0, "count": 0.9, "on": 0.8, "beside": 0.7, "under": 0.6}  # of recalling each
_RECENT_TEXTS = 1024
_CELLS_AT_ONCE = 12000  # mentions times rooms in one pass of the matcher, which bounds its memory
_WORST_MATCH = -1.0  # nats

Statement = tuple[str, Question | None]


@dataclass(frozen=True)
class EncodedRoom:
    table: ObjectTable
    facts: Facts


class RelationsIndex:
    def __init__(self, rooms: Sequence[EncodedRoom], matcher: Matcher, lexicon: Lexicon) -> None:
        self.tables = [room.table for room in rooms]
        self.matcher, self.scene = matcher, Scene.of(self.tables)
        self.reader = Reader(lexicon, self.scene.labels)
        self.facts = FactTable([room.facts for room in rooms])
        with torch.no_grad():
            self.objects = matcher.see(self.scene, lexicon)
        names = np.array([everyday(label) for label in self.scene.labels])[self.scene.label]
        sizes = defaultdict(list)
        for name, size in zip(names.tolist(), (2 * self.scene.boxes[:, 3:6].amax(1)).tolist(), strict=True):
            sizes[name].append(size)
        salience = {name: min(1.0, float(np.median(found)) / NOTICEABLE) for name, found in sizes.items()}
        self.salience = np.array([salience[name] * EASE[kind] for kind, name in self.facts.topics])
        self.read = lru_cache(_RECENT_TEXTS)(self._read)
        self._evidence = Remembered[Statement, np.ndarray](_RECENT_TEXTS)

    def evidence(self, said: Sequence[Statement]) -> list[np.ndarray]:
        """A dialogue's score is the sum of these, so a turn pays only for its newest text."""
        return self._evidence.get(said, self._weigh)

    def scores(self, dialogue: Dialogue) -> np.ndarray:
        return np.sum(self.evidence(statements(dialogue)), axis=0)

    def matched(self, dialogue: Dialogue, rows: Sequence[int]) -> list[tuple[int, ...]]:
        """The best assignment in each of these rooms, and the objects that answers spoke of."""
        readings = [self.read(*statement) for statement in statements(dialogue)]
        scene = Scene.of([self.tables[row] for row in rows])
        with torch.no_grad():
            objects = self.matcher.see(scene, self.reader.lexicon)
        matches = self._match(readings, scene, objects)
        chosen = [item for _, forest, match in matches for item in _assign(forest, match, scene.rooms)]
        names = np.array([everyday(label) for label in scene.labels])[scene.label]
        for reading in readings:
            if reading.topic and reading.answers and ABSENT not in reading.answers[0]:
                agrees = self.facts.chance(reading.topic, set().union(*reading.answers))[list(rows)] > 0.05
                spoken_of = [reading.topic[1], *(name for answer in reading.answers for name in answer)]
                chosen += np.flatnonzero(np.isin(names, spoken_of) & agrees[scene.room]).tolist()
        by_room: list[list[int]] = [[] for _ in rows]
        for item in dict.fromkeys(chosen):
            by_room[scene.room[item]].append(int(scene.ids[item]))
        return list(map(tuple, by_room))

    def _match(
        self, readings: list[Reading], scene: Scene, objects: Objects
    ) -> Iterator[tuple[list[int], Forest, Match]]:
        """A few trees at a time, with the reading that each is from. A text's score is the sum of its trees'."""
        trees = [(row, tree) for row, reading in enumerate(readings) for tree in trees_of(plant(reading.graph))]
        for batch in _batches(trees, scene.rooms):
            forest = Forest([tree for _, tree in batch], self.reader)
            with torch.no_grad():
                match = self.matcher(forest, scene, objects)
            yield [row for row, _ in batch], forest, match

    def _read(self, text: str, question: Question | None) -> Reading:
        return read_reply(self.reader, text, question)

    def _weigh(self, said: list[Statement]) -> list[np.ndarray]:
        readings = [self.read(*statement) for statement in said]
        scores = np.array([self._denials(reading.graph) for reading in readings])
        for rows, _, match in self._match(readings, self.scene, self.objects):
            np.add.at(scores, rows, match.scores.cpu().numpy())
        for row, reading in enumerate(readings):
            for answer in reading.answers:
                assert reading.topic
                scores[row] += self.facts.evidence(reading.topic, answer)
        return list(scores)

    def _denials(self, graph: Graph) -> np.ndarray:
        scores = np.zeros(self.scene.rooms)
        affirmed = {everyday(mention.name) for mention in graph.mentions if not mention.denied}
        for mention in graph.mentions:
            if not mention.denied or (everyday(mention.name) in affirmed and not mention.colours):
                continue  # "no other chairs" denies no chair
            links = self.reader.links(mention.name)
            labels = {link.label for link in links if link.certain} or {link.label for link in links}
            fits = np.array([label in labels for label in self.scene.labels], dtype=float)[self.scene.label]
            if mention.colours:
                wanted = [COLOURS.index(colour) for colour in mention.colours]
                fits *= np.minimum(1, 1.5 * self.objects.colours[:, wanted].exp().sum(1).cpu().numpy())
            present = np.zeros(self.scene.rooms)
            np.maximum.at(present, self.scene.room, fits)
            scores -= DENIAL * mention.denied * present
        return scores


def statements(dialogue: Dialogue) -> list[Statement]:
    """Each distinct thing said, with its question. Saying it twice does not make it twice as sure."""
    replies = ((turn.said, turn.question) for turn in dialogue.turns if turn.said)
    return list(dict.fromkeys([(dialogue.text, None), *replies]))


def _batches(trees: list[tuple[int, list[Node]]], rooms: int) -> Iterator[list[tuple[int, list[Node]]]]:
    batch: list[tuple[int, list[Node]]] = []
    cells = 0
    for row, tree in trees:
        if batch and cells + len(tree) * rooms > _CELLS_AT_ONCE:
            yield batch
            batch, cells = [], 0
        batch.append((row, tree))
        cells += len(tree) * rooms
    if batch:
        yield batch


def _assign(forest: Forest, match: Match, rooms: int) -> list[int]:
    """From the roots down, each node's best objects given its parent's, unless they fit badly."""
    found, fit, pair_fit = match.candidates, match.fit.cpu().numpy(), match.pair_fit.cpu().numpy()
    node, room = np.divmod(found.cell, rooms)
    depth, pair_parent = forest.depth[node], found.slot_parent[found.pair_slot]
    is_best, filled = np.zeros(len(fit), bool), np.zeros((forest.size, rooms), bool)
    chosen: list[int] = []
    for level in range(int(depth.max(initial=0)) + 1):
        worth = np.where((depth == level) & ~filled[forest.parent[node], room], fit, -np.inf)
        pairs = is_best[pair_parent] & (depth[found.pair_child] == level)
        worth[found.pair_child[pairs]] = fit[found.pair_child[pairs]] + pair_fit[pairs]
        good = np.flatnonzero(worth > _WORST_MATCH)
        good = good[np.lexsort((-worth[good], found.cell[good]))]
        place = np.arange(len(good)) - np.searchsorted(found.cell[good], found.cell[good])
        is_best[good[place == 0]] = filled[node[good], room[good]] = True
        chosen += found.object[good[place < np.maximum(1, forest.count[node[good]])]].tolist()
    return chosen
