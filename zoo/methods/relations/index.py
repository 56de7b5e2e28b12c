"""A gallery as the relations model holds it, and what one text says about each of its rooms."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch

from zoo.methods.relations.answers import Reading, read_reply
from zoo.methods.relations.candidates import Forest, plant
from zoo.methods.relations.facts import ABSENT, Facts, FactTable
from zoo.methods.relations.geometry import Scene
from zoo.methods.relations.lexicon import Lexicon, Reader
from zoo.methods.relations.matcher import Match, Matcher
from zoo.methods.relations.parser import Graph
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.names import COLOURS, everyday
from zoo.rooms.objects import ObjectTable
from zoo.rooms.remembered import Remembered

DENIAL = 4.0  # nats against a room that has what was denied: heavy, but a good description outweighs a mistake
NOTICEABLE = 0.5  # metres: things smaller than this are asked about less readily
_RECENT_TEXTS = 1024
_ROOMS_AT_ONCE = 3000  # descriptions times rooms in one pass of the matcher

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
        self.salience = np.array([salience[name] for _, name in self.facts.topics])
        # A dialogue's score is a sum over its texts, so a turn pays only for the newest.
        self.read = lru_cache(_RECENT_TEXTS)(self._read)
        self.evidence = Remembered(self._weigh, _RECENT_TEXTS)

    def scores(self, dialogue: Dialogue) -> np.ndarray:
        return np.sum(self.evidence(statements(dialogue)), axis=0)

    def matched(self, dialogue: Dialogue, rows: Sequence[int]) -> list[tuple[int, ...]]:
        """The best assignment in each of these rooms, and the objects that answers spoke of."""
        readings = [self.read(*statement) for statement in statements(dialogue)]
        scene = Scene.of([self.tables[row] for row in rows])
        forest = Forest([plant(reading.graph) for reading in readings], self.reader)
        with torch.no_grad():
            match = self.matcher(forest, scene, self.matcher.see(scene, self.reader.lexicon))
        chosen = _assign(forest, match, scene.rooms)
        names = np.array([everyday(label) for label in scene.labels])[scene.label]
        for reading in readings:
            if reading.topic and reading.answers and ABSENT not in reading.answers[0]:
                agrees = self.facts.chance(reading.topic, set().union(*reading.answers))[list(rows)] > 0.05
                spoken_of = [reading.topic[1], *(name for answer in reading.answers for name in answer)]
                chosen += np.flatnonzero(np.isin(names, spoken_of) & agrees[scene.room]).tolist()
        return [tuple(int(scene.ids[i]) for i in dict.fromkeys(chosen) if scene.room[i] == n) for n in range(len(rows))]

    def _read(self, text: str, question: Question | None) -> Reading:
        return read_reply(self.reader, text, question)

    def _weigh(self, said: list[Statement]) -> list[np.ndarray]:
        readings = [self.read(*statement) for statement in said]
        planted = [plant(reading.graph) for reading in readings]
        scores = np.array([self._denials(reading.graph) for reading in readings])
        described = [row for row, nodes in enumerate(planted) if nodes]
        at_once = max(1, _ROOMS_AT_ONCE // self.scene.rooms)
        for rows in (described[at : at + at_once] for at in range(0, len(described), at_once)):
            forest = Forest([planted[row] for row in rows], self.reader)
            with torch.no_grad():
                scores[rows] += self.matcher(forest, self.scene, self.objects).scores.cpu().numpy()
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


def _assign(forest: Forest, match: Match, rooms: int) -> list[int]:
    """From the roots down, each node's best object given its parent's, where that beats matching nothing."""
    found, fit, pair_fit = match.candidates, match.fit.cpu().numpy(), match.pair_fit.cpu().numpy()
    bounds = np.searchsorted(found.cell, np.arange(forest.size * rooms + 1))
    pair_parent, pair_cell = found.slot_parent[found.pair_slot], found.slot_cell[found.pair_slot]
    best: dict[int, int] = {}
    chosen: list[int] = []
    for cell in np.flatnonzero(np.diff(bounds)).tolist():
        node, room = divmod(cell, rooms)
        candidates = np.arange(bounds[cell], bounds[cell + 1])
        worth = fit[candidates]
        if forest.depth[node] and (parent := best.get(forest.parent[node] * rooms + room)) is not None:
            pairs = np.flatnonzero((pair_cell == cell) & (pair_parent == parent))
            candidates, worth = found.pair_child[pairs], fit[found.pair_child[pairs]] + pair_fit[pairs]
        order = [i for i in np.argsort(-worth)[: max(1, forest.count[node])] if worth[i] > -1]
        if order:
            best[cell] = candidates[order[0]]
            chosen += found.object[candidates[order]].tolist()
    return chosen
