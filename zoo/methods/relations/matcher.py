"""Scores rooms for a description's graph, summing over every way to assign its mentions to a room's objects.

A mention may also match nothing, at score 0, so a score is roughly a log likelihood ratio and scores of separate
descriptions add. The graph is cut down to a forest, where one pass from the leaves gives the exact sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from zoo.methods.relations.candidates import MAX_COUNT, Candidates, Forest, Words
from zoo.methods.relations.geometry import PAIR_FEATURES, Scene, pair_features
from zoo.methods.relations.lexicon import LINK_FEATURES, Lexicon
from zoo.rooms.names import COLOURS
from zoo.rooms.objects import CHROMA, COLOUR_FEATURES, LIGHTNESS, OBJECT_FEATURES

_PAIRS_AT_ONCE = 16384  # stays in the processor's cache, and bounds memory whatever the text
_LABEL_WIDTH = 8
_LOOK_WIDTH = COLOUR_FEATURES + _LABEL_WIDTH + 2


@dataclass(frozen=True)
class Objects:
    """What the network makes of a scene's objects; it does not depend on any text."""

    traits: Tensor  # (objects, width + colours)
    colours: Tensor  # (objects, colours): log probability that a person calls it by each colour
    settings: Tensor  # (rooms, _LABEL_WIDTH + 2): what kind of room each is, and how full


@dataclass(frozen=True)
class Match:
    scores: Tensor  # (descriptions, rooms)
    candidates: Candidates
    fit: Tensor  # of each candidate, with everything below it in the forest
    pair_fit: Tensor  # of each candidate pair


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Matcher(nn.Module):
    count_features: Tensor

    def __init__(self, labels: int, thing_words: int, relation_words: int, links: int, width: int = 16) -> None:
        super().__init__()
        self.label_embedding = nn.Embedding(labels + 1, 2 * _LABEL_WIDTH)  # for the object, and for its room
        self.object_net = _mlp(OBJECT_FEATURES + _LABEL_WIDTH, 4 * width, width)
        self.colour_net = _mlp(_LOOK_WIDTH, 4 * width, len(COLOURS))
        self.pair_net = _mlp(PAIR_FEATURES, 2 * width, width)
        self.thing_embedding = nn.EmbeddingBag(thing_words + 1, width + 1, mode="sum")
        self.relation_embedding = nn.EmbeddingBag(relation_words + 1, width + 1, mode="sum")
        self.setting_embedding = nn.EmbeddingBag(thing_words + 1, _LABEL_WIDTH + 2, mode="sum")
        self.link_net = nn.Linear(LINK_FEATURES, 1)
        self.link_weight = nn.Embedding(links + 1, 1, padding_idx=0)
        self.colour_trust = _mlp(_LOOK_WIDTH, width, 1)  # a dim scan's mean colour says less
        self.unrelated = nn.Parameter(torch.tensor(-0.5))  # a thing whose partner in a relation matched nothing
        stated, present = torch.meshgrid(torch.arange(MAX_COUNT + 1), torch.arange(MAX_COUNT + 1), indexing="ij")
        error = torch.log((present + 0.5) / (stated + 0.5))
        self.register_buffer(
            "count_features",
            torch.stack([error == 0, error.clamp(0, 1), (-error).clamp(0, 1), present == 0], -1)
            * (stated > 0)[..., None],
            persistent=False,
        )
        self.count_weight: Tensor = nn.Parameter(torch.tensor([[1.0, -2.0, -2.0, 0.5], [0.5, -0.5, -1.0, 0.5]]))
        for table in (self.label_embedding, self.thing_embedding, self.relation_embedding, self.setting_embedding):
            nn.init.normal_(table.weight, std=0.02)
        nn.init.zeros_(self.link_weight.weight)
        self.link_net.weight.data = torch.tensor([[1.0, 1.0, 0.3, 0.3, 2.0, 0.0, 1.0, 0.5, 1.0]])

    def see(self, scene: Scene, lexicon: Lexicon) -> Objects:
        device = self.unrelated.device
        rows = torch.tensor([lexicon.label_row(label) for label in scene.labels], device=device)[scene.label]
        if self.training:
            rows = rows * (torch.rand(len(rows), device=device) > 0.1)  # galleries will hold labels we never saw
        (label, hint), features = self.label_embedding(rows).chunk(2, 1), scene.features.to(device)
        colour = features[:, :COLOUR_FEATURES]
        look = torch.cat([colour, label, _lighting(scene, colour)], 1)
        colours = self.colour_net(look).log_softmax(1)
        # Against how often things are called so; nothing for an object without a colour.
        evidence = torch.log(colours.detach().exp() * 0.95 / _colour_prior(device) + 0.05) * colour[:, -1:]
        evidence = evidence * 1.5 * self.colour_trust(look).sigmoid()
        traits = self.object_net(torch.cat([features, label], 1))
        traits = torch.cat([traits, torch.ones_like(traits[:, :1]), evidence], 1)
        return Objects(traits, colours, _settings(scene, hint))

    def forward(self, forest: Forest, scene: Scene, objects: Objects) -> Match:
        found = Candidates.find(forest, scene)
        device, rooms = self.unrelated.device, scene.rooms

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        cell, item = tensor(found.cell), tensor(found.object)
        wanted = torch.cat([self._bag(self.thing_embedding, forest.things), tensor(forest.colours)], 1)
        links = self.link_net(tensor(forest.link_features))[:, 0] + self.link_weight(tensor(forest.link_rows))[:, 0]
        fit = links[tensor(found.link)] + (wanted @ objects.traits.T)[cell // rooms, item]
        pair_fit = self._score_pairs(forest, scene, found)

        # slack[node, room] is the score of everything below a node when the node itself matches nothing.
        slack = torch.zeros(forest.size * rooms, device=device)
        scores = torch.zeros(forest.descriptions, rooms, device=device)
        parent, depth = tensor(forest.parent), tensor(forest.depth)
        for level in range(int(forest.depth.max(initial=0)), -1, -1):
            nodes = torch.nonzero(depth == level)[:, 0]
            mine = torch.nonzero(depth[cell // rooms] == level)[:, 0]
            free = _log_add(slack, cell[mine], fit[mine] + (self.unrelated if level else 0)).view(-1, rooms)[nodes]
            if level == 0:
                scores = scores.index_add(0, tensor(forest.description)[nodes], free)
                break
            slots, pairs = found.slots_at(forest, level)
            below = fit[tensor(found.pair_child[pairs])] + pair_fit[pairs]
            message = _log_add(
                slack[tensor(found.slot_cell[slots])], tensor(found.pair_slot[pairs] - slots.start), below
            )
            fit = fit.index_add(0, tensor(found.slot_parent[slots]), message)
            slack = slack.view(-1, rooms).index_add(0, parent[nodes], free).flatten()

        by_count = linear(self.count_features, self.count_weight)
        counted = by_count[tensor(forest.count)[:, None], tensor(found.present), tensor(forest.partial)[:, None]]
        # Words that name no object, such as "sheets", still say what kind of room it is.
        setting = self._bag(self.setting_embedding, forest.things) @ objects.settings.T
        scores = scores.index_add(0, tensor(forest.description), counted + setting)
        return Match(scores, found, fit, pair_fit)

    def _score_pairs(self, forest: Forest, scene: Scene, found: Candidates) -> Tensor:
        device = self.unrelated.device
        node = found.slot_cell[found.pair_slot] // scene.rooms
        upper, lower = found.object[found.slot_parent[found.pair_slot]], found.object[found.pair_child]
        first, second = np.where(forest.leads[node], lower, upper), np.where(forest.leads[node], upper, lower)
        boxes, last = scene.boxes.to(device), self.pair_net[2]
        assert isinstance(last, nn.Linear)
        wanted = self._bag(self.relation_embedding, forest.relations)
        weight, bias = wanted[:, :-1] @ last.weight, wanted[:, :-1] @ last.bias + wanted[:, -1]
        fits = []
        for one, other, index in torch.from_numpy(np.stack([first, second, node])).to(device).split(_PAIRS_AT_ONCE, 1):
            features = pair_features(
                boxes.index_select(0, one).T.contiguous(), boxes.index_select(0, other).T.contiguous()
            )
            fits.append(
                (self.pair_net[:2](features) * weight.index_select(0, index)).sum(1) + bias.index_select(0, index)
            )
        return torch.cat(fits)

    def _bag(self, table: nn.EmbeddingBag, words: Words) -> Tensor:
        device = table.weight.device
        rows, offsets = torch.from_numpy(words.rows).to(device), torch.from_numpy(words.offsets).to(device)
        kept = torch.rand(len(rows), device=device) > 0.1 if self.training else torch.ones(len(rows), device=device)
        return table(rows, offsets, per_sample_weights=kept.float())


def _settings(scene: Scene, hints: Tensor) -> Tensor:
    """The mean hint of each room's distinct labels, and its fullness: the more it holds, the less each is mentioned."""
    _, firsts = np.unique(scene.room * len(scene.labels) + scene.label, return_index=True)
    counts = np.stack([np.bincount(scene.room[firsts]), np.bincount(scene.room)], 1)
    sizes, room = hints.new_tensor(counts), torch.from_numpy(scene.room[firsts]).to(hints.device)
    total = hints.new_zeros(scene.rooms, _LABEL_WIDTH).index_add(0, room, hints[firsts])
    return torch.cat([total / sizes[:, :1], torch.log(sizes / hints.new_tensor([15, 28])) / 2], 1)


def _lighting(scene: Scene, colour: Tensor) -> Tensor:
    """How bright and how vivid each object's room gets. In a dim scan a faint tint is blue; in a vivid room, gray."""
    room = torch.from_numpy(scene.room).to(colour.device)
    own = torch.stack([colour[:, LIGHTNESS], colour[:, CHROMA]], 1)
    most = own.new_zeros(scene.rooms, 2).scatter_reduce(0, room[:, None].expand(-1, 2), own, "amax")[room]
    return 3 * (most - most.new_tensor([2, 1]))


def _colour_prior(device: torch.device) -> Tensor:
    shares: Sequence[float] = (0.2, 0.22, 0.1, 0.22, 0.06, 0.04, 0.015, 0.02, 0.03, 0.075, 0.01, 0.01)  # as COLOURS
    return torch.tensor(shares, device=device)


def _log_add(base: Tensor, index: Tensor, values: Tensor) -> Tensor:
    """log(exp(base[i]) + the sum of exp(values) whose index is i)."""
    peak = base.detach().scatter_reduce(0, index, values.detach(), "amax")
    return torch.exp(base - peak).index_add(0, index, torch.exp(values - peak[index])).log() + peak
