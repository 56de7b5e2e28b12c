"""Trains the relation matcher: each description must pick its own room out of the batch's."""

from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn.functional import cross_entropy, nll_loss

from indexing.errors import InputError
from indexing.hub import HubAddress, download
from indexing.tables import read_text
from training.loop import train
from training.rooms.colour_words import colour_words
from training.rooms.corpus import PLENTY, Corpus, corpus_for, describe_data, text_odds
from training.rooms.recipes import RelationsSettings
from training.rooms.vocabulary import build_lexicon, style_of
from training.task import Batch, Task
from zoo.compute import Compute
from zoo.datasets.rooms import Description
from zoo.evaluation.corruptions import corrupt
from zoo.methods.relations.candidates import Forest, Node, plant
from zoo.methods.relations.geometry import Scene
from zoo.methods.relations.lexicon import Lexicon, Reader
from zoo.methods.relations.model import RelationsModel
from zoo.records import ModelRecord
from zoo.rooms.names import COLOUR_OF, COLOURS, canonical, is_kind_of
from zoo.rooms.objects import ObjectTable

VISITS = 10  # to a room in an epoch, on average


def train_relations(settings: RelationsSettings) -> Path:
    def build(compute: Compute) -> RelationsTask:
        corpus = corpus_for(settings)
        if not all(room.objects for room in corpus.rooms.values()):
            raise InputError("the relation matcher needs rooms with labelled objects")
        return RelationsTask(settings, compute, corpus, *build_lexicon(corpus, _english(settings.english)))

    return train(build, settings)


class RelationsTask(Task):
    """An example is a room, with several of its descriptions. Each process contrasts its own share of a batch."""

    def __init__(
        self, settings: RelationsSettings, compute: Compute, corpus: Corpus, lexicon: Lexicon, forests: list[list[Node]]
    ) -> None:
        super().__init__(_model(settings, compute, corpus, lexicon))
        self.settings, self.reader = settings, Reader(lexicon, lexicon.labels)
        texts: dict[str, list[tuple[Description, list[Node]]]] = defaultdict(list)
        for row, nodes in zip(corpus.descriptions, forests, strict=True):
            if nodes:
                texts[row.room].append((row, nodes))
        if len(texts) < settings.batch_size:
            raise InputError(f"a batch holds distinct rooms, and there are {len(texts)}: lower --batch-size")
        self.rooms, self.texts = [corpus.rooms[room] for room in texts], list(texts.values())
        self.text_odds = [text_odds([row for row, _ in each]) for each in self.texts]
        self.room_odds = np.minimum([len(each) for each in self.texts], PLENTY)
        self.named_colours = [self._named_colours(row) for row in range(len(self.rooms))]

    def __len__(self) -> int:
        return VISITS * len(self.rooms)

    def order(self, random: np.random.Generator, batch_size: int) -> np.ndarray:
        odds, batches = self.room_odds / self.room_odds.sum(), -(-len(self) // batch_size)
        return np.concatenate([random.choice(len(odds), batch_size, False, odds) for _ in range(batches)])[: len(self)]

    def forward(self, batch: Batch) -> torch.Tensor:
        rng, rows, matcher = np.random.default_rng([batch.seed, batch.offset]), batch.rows.tolist(), self.model.matcher
        scene = Scene.of([ObjectTable.of(self.rooms[row], jitter=rng) for row in rows])
        forest = Forest([nodes for row in rows for nodes in self._draw(row, rng)], self.reader)
        objects = matcher.see(scene, self.reader.lexicon)
        scores = matcher(forest, scene, objects).scores
        own = torch.arange(len(rows), device=scores.device)
        together = scores.view(len(rows), -1, len(rows)).sum(1)  # as in a dialogue, where the scores of texts add

        starts = np.searchsorted(scene.room, range(len(rows)))
        named = [
            (start + i, colour)
            for start, row in zip(starts, rows, strict=True)
            for i, colour in self.named_colours[row]
        ]
        item, colour = torch.tensor(named, dtype=torch.long, device=scores.device).view(-1, 2).T
        naming = nll_loss(objects.colours[item], colour, reduction="sum") / max(len(named), 1)
        each = cross_entropy(scores, own.repeat_interleave(self.settings.texts_per_room))
        return each + 0.1 * cross_entropy(together, own) + naming

    def _draw(self, room: int, rng: np.random.Generator) -> list[list[Node]]:
        drawn = []
        for i in rng.choice(len(self.texts[room]), self.settings.texts_per_room, p=self.text_odds[room]):
            row, nodes = self.texts[room][i]
            if row.tokens >= 10 and rng.random() < self.settings.corrupted:
                nodes = plant(self.reader.read(corrupt(row.text, Random(rng.random()))), style_of(row.source))
            drawn.append(nodes)
        return drawn

    def _named_colours(self, room: int) -> list[tuple[int, int]]:
        """(object, colour) wherever a description of a known object opens by giving its colour.

        Every object of a generated room is named too, or clean colours would be read as dim scans' are.
        """
        if self.texts[room][0][0].source == "generated":
            rng = Random(self.rooms[room].id)
            said = [colour_words(item.rgb, rng).split()[-1] if item.rgb else "" for item in self.rooms[room].objects]
            return [(i, COLOURS.index(COLOUR_OF[word])) for i, word in enumerate(said) if word in COLOUR_OF]
        items = {item.id: (i, canonical(item.label)) for i, item in enumerate(self.rooms[room].objects) if item.rgb}
        return [
            (items[row.target][0], COLOURS.index(colour))
            for row, nodes in self.texts[room]
            if row.target in items and is_kind_of(items[row.target][1], nodes[0].name.split()[-1])
            for colour in nodes[0].colours
        ]


def _english(model: str | None) -> list[str]:
    if model is None:
        return []
    words = read_text(download(HubAddress.parse(f"hf://{model}"), ["vocab.txt"]) / "vocab.txt").split()
    return [word for word in words if word.isascii() and word.isalpha() and len(word) > 3]


def _model(settings: RelationsSettings, compute: Compute, corpus: Corpus, lexicon: Lexicon) -> RelationsModel:
    packed = lexicon.pack()
    record = ModelRecord(
        name=settings.name,
        architecture="relations",
        summary="Matches objects, colours, sizes, counts and relations, and asks what best separates the candidates.",
        config={"matcher": lexicon.sizes | {"width": settings.width}, "lexicon_bytes": len(packed)},
        baseline="bm25.objects",
        **describe_data(corpus),
    )
    model = RelationsModel(record, compute)
    model.packed_lexicon.copy_(torch.frombuffer(bytearray(packed), dtype=torch.uint8))
    return model.to(compute.device)
