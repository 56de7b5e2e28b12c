"""Scores rooms for a description's graph, summing over every way to assign its mentions to a room's objects.

A mention may also match nothing, at score 0, so a score is roughly a log likelihood ratio and scores of separate
descriptions add. The graph is cut down to a forest, where one pass from the leaves gives the exact sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from zoo.methods.relations.candidates import MAX_COUNT, Candidates, Forest, Words
from zoo.methods.relations.geometry import PAIR_FEATURES, Scene, pair_features
from zoo.methods.relations.lexicon import LINK_FEATURES, Lexicon
from zoo.rooms.names import COLOURS
from zoo.rooms.objects import COLOUR_FEATURES, OBJECT_FEATURES

_PAIRS_AT_ONCE = 16384  # stays in the processor's cache, and bounds memory whatever the text


@dataclass(frozen=True)
class Objects:
    """What the network makes of a scene's objects; it does not depend on any text."""

    traits: Tensor  # (objects, width + colours)
    colours: Tensor  # (objects, colours): log probability that a person calls it by each colour


@dataclass(frozen=True)
class Match:
    scores: Tensor  # (descriptions, rooms)
    candidates: Candidates
    fit: Tensor  # of each candidate, with everything below it in the forest
    pair_fit: Tensor  # of each candidate pair


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Matcher(nn.Module):
    def __init__(self, labels: int, thing_words: int, relation_words: int, links: int, width: int = 16) -> None:
        super().__init__()
        self.label_embedding = nn.Embedding(labels + 1, 8)
        self.object_net = _mlp(OBJECT_FEATURES + 8, 4 * width, width)
        self.colour_net = _mlp(COLOUR_FEATURES + 8, 4 * width, len(COLOURS))
        self.pair_net = _mlp(PAIR_FEATURES, 2 * width, width)
        self.thing_embedding = nn.EmbeddingBag(thing_words + 1, width + 1, mode="sum")
        self.relation_embedding = nn.EmbeddingBag(relation_words + 1, width + 1, mode="sum")
        self.link_net = nn.Linear(LINK_FEATURES, 1)
        self.link_weight = nn.Embedding(links + 1, 1, padding_idx=0)
        self.colour_weight = nn.Parameter(torch.tensor(0.7))
        self.unrelated = nn.Parameter(torch.tensor(-0.5))  # a thing whose partner in a relation matched nothing
        self.crowding = nn.Parameter(torch.tensor(0.0))  # the more objects, the less likely each is mentioned
        stated, present = torch.meshgrid(torch.arange(MAX_COUNT + 1), torch.arange(MAX_COUNT + 1), indexing="ij")
        error = torch.log((present + 0.5) / (stated + 0.5))
        self.count_features: Tensor
        self.register_buffer(
            "count_features",
            torch.stack([error == 0, error.clamp(0, 1), (-error).clamp(0, 1), present == 0], -1)
            * (stated > 0)[..., None],
            persistent=False,
        )
        self.count_weight = nn.Parameter(torch.tensor([0.5, -0.5, -1.0, 0.5]))
        for table in (self.label_embedding, self.thing_embedding, self.relation_embedding):
            nn.init.normal_(table.weight, std=0.02)
        nn.init.zeros_(self.link_weight.weight)
        self.link_net.weight.data = torch.tensor([[1.0, 1.0, 0.3, 0.3, 2.0, 0.0, 1.0, 0.5, 1.0]])

    def see(self, scene: Scene, lexicon: Lexicon) -> Objects:
        device = self.unrelated.device
        rows = torch.tensor([lexicon.label_row(label) for label in scene.labels], device=device)[scene.label]
        if self.training:
            rows = rows * (torch.rand(len(rows), device=device) > 0.1)  # galleries will hold labels we never saw
        label, features = self.label_embedding(rows), scene.features.to(device)
        colour = features[:, :COLOUR_FEATURES]
        colours = self.colour_net(torch.cat([colour, label], 1)).log_softmax(1)
        # Against how often things are called so; nothing for an object without a colour.
        evidence = torch.log(colours.detach().exp() * 0.95 / _colour_prior(device) + 0.05) * colour[:, -1:]
        traits = self.object_net(torch.cat([features, label], 1))
        return Objects(torch.cat([traits, torch.ones_like(traits[:, :1]), evidence], 1), colours)

    def forward(self, forest: Forest, scene: Scene, objects: Objects) -> Match:
        found = Candidates.find(forest, scene)
        device, rooms = self.unrelated.device, scene.rooms

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        cell, item = tensor(found.cell), tensor(found.object)
        wanted = torch.cat(
            [self._bag(self.thing_embedding, forest.things), self.colour_weight * tensor(forest.colours)], 1
        )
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

        counted = (self.count_features @ self.count_weight)[tensor(forest.count)[:, None], tensor(found.present)]
        crowd = torch.log(tensor(np.bincount(scene.room, minlength=rooms)) / 28)
        scores = scores.index_add(0, tensor(forest.description), counted + self.crowding * crowd)
        return Match(scores, found, fit, pair_fit)

    def _score_pairs(self, forest: Forest, scene: Scene, found: Candidates) -> Tensor:
        device = self.unrelated.device
        node = found.slot_cell[found.pair_slot] // scene.rooms
        upper, lower = found.object[found.slot_parent[found.pair_slot]], found.object[found.pair_child]
        first, second = np.where(forest.leads[node], lower, upper), np.where(forest.leads[node], upper, lower)
        boxes, last = scene.boxes.to(device), self.pair_net[2]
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


def _colour_prior(device: torch.device) -> Tensor:
    shares: Sequence[float] = (0.2, 0.22, 0.1, 0.22, 0.06, 0.04, 0.015, 0.02, 0.03, 0.075, 0.01, 0.01)  # as COLOURS
    return torch.tensor(shares, device=device)


def _log_add(base: Tensor, index: Tensor, values: Tensor) -> Tensor:
    """log(exp(base[i]) + the sum of exp(values) whose index is i)."""
    peak = base.detach().scatter_reduce(0, index, values.detach(), "amax")
    return torch.exp(base - peak).index_add(0, index, torch.exp(values - peak[index])).log() + peak
