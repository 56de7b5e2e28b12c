"""Prompts for a causal text tower, packed so that neither padding nor a shared start is computed twice.

A token's state depends only on the tokens before it. Prompts are thus paths in a tree, whose nodes go through the
tower as one sequence in which each sees only its ancestors. The features are those of padded prompts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn.functional import normalize

from zoo.backbones.backbone import Backbone
from zoo.methods.pic2word.prompts import Prompt, prompt_features

_NODES = 192  # a pack's size: attention grows with its square


@dataclass
class _Pack:
    nodes: dict[tuple[int, int], int] = field(default_factory=dict)  # (parent, token) -> node
    paths: dict[int, list[int]] = field(default_factory=dict)  # prompt -> its nodes

    def add(self, prompt: int, tokens: Sequence[int]) -> None:
        path, node = [], -1
        for token in tokens:
            path.append(node := self.nodes.setdefault((node, token), len(self.nodes)))
        self.paths[prompt] = path


def training_features(backbone: Backbone, prompts: Sequence[Sequence[Prompt]], words: torch.Tensor) -> torch.Tensor:
    """Unit features [images, prompts of each, width] for pseudo-words [images, count, token width]."""
    each = len(prompts[0])
    flat = [prompt for own in prompts for prompt in own]
    if not backbone.tokenizer.causal:
        return prompt_features(backbone, flat, words.repeat_interleave(each, dim=0)).unflatten(0, (-1, each))
    packs = _packs([_tokens(backbone, prompt, row // each, words.shape[1]) for row, prompt in enumerate(flat)], each)
    length = max(len(pack.nodes) for pack in packs)
    tokens, positions = np.zeros((2, len(packs), length), np.int64)
    seen, ends = np.tile(np.eye(length, dtype=bool), (len(packs), 1, 1)), np.empty(len(flat), np.int64)
    for number, pack in enumerate(packs):
        tokens[number, : len(pack.nodes)] = [token for _, token in pack.nodes]
        for row, path in pack.paths.items():
            positions[number, path] = range(len(path))
            seen[number][np.ix_(path, path)] = np.tri(len(path), dtype=bool)
            ends[row] = number * length + path[-1]
    slots, placed, visible = (torch.from_numpy(array).to(words.device) for array in (~tokens, positions, seen))
    pseudo = words.flatten(0, 1).float()[slots.clamp(min=0)]
    embeddings = torch.where(slots[:, :, None] >= 0, pseudo, backbone.embed(tokens.clip(0)))
    states = backbone.network.text_states(embeddings, placed, torch.where(visible, 0.0, -torch.inf))
    return normalize(backbone.network.project_text(states.flatten(0, 1)[ends]).float(), dim=-1).unflatten(0, (-1, each))


def _tokens(backbone: Backbone, prompt: Prompt, image: int, count: int) -> list[int]:
    """Pseudo-word n of the batch goes by the number ~n, which no token has."""
    tokenizer = backbone.tokenizer
    text = [*prompt.before, *(~(image * count + word) for word in range(count)), *prompt.after]
    return [*tokenizer.start, *text[: tokenizer.room], tokenizer.end]


def _packs(rows: list[list[int]], each: int) -> list[_Pack]:
    """An image's prompts stay together, and go to the emptiest pack, longest first."""
    whole, sizes = _Pack(), []
    for first in range(0, len(rows), each):
        before = len(whole.nodes)
        for row in range(first, first + each):
            whole.add(row, rows[row])
        sizes.append((len(whole.nodes) - before, first))
    packs = [_Pack() for _ in range(min(len(sizes), -(-len(whole.nodes) // _NODES)))]
    for _, first in sorted(sizes, reverse=True):
        emptiest = min(packs, key=lambda pack: len(pack.nodes))
        for row in range(first, first + each):
            emptiest.add(row, rows[row])
    return packs
