"""Puts back words that have changed places, and drops stray repeats, by how well neighbours fit."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

SWAP_COST, REPEAT_COST = 5.0, 2.0  # nats that a repair must gain
_MOST_WORDS = 80  # at a time, since the work grows with their square


def reorder(tokens: Sequence[str], follows: Callable[[str, str], float]) -> list[str]:
    """`follows(a, b)` is the probability of b after a. A word keeps its punctuation when it moves."""
    words: list[list[str]] = []
    for token in tokens:
        if token in ".," and words:
            words[-1].append(token)
        else:
            words.append([token])
    pieces = (words[at : at + _MOST_WORDS] for at in range(0, len(words), _MOST_WORDS))
    return [token for piece in pieces for word in _repair(piece, follows) for token in word]


def _repair(words: list[list[str]], follows: Callable[[str, str], float]) -> list[list[str]]:
    words = [["."], *words, ["the"]]  # a text begins after a sentence's end, and ends where another could start
    link = np.log([[follows(first[-1], second[0]) for second in words] for first in words])
    order, copies = np.arange(len(words)), Counter(map(tuple, words[1:-1]))
    while len(order) > 3:
        before, own, after = order[:-2], order[1:-1], order[2:]
        fit = link[before[:, None], own] + link[own, after[:, None]]  # of each word in each place
        moved = fit - fit.diagonal()[:, None]
        swaps = np.triu(moved + moved.T - SWAP_COST, 2)
        repeated = np.array([copies[tuple(words[i])] > 1 for i in own])
        # Against the word's mean fit anywhere, or dropping a rare word would always pay.
        drops = repeated * (link[before, after] - fit.diagonal() + np.log(np.exp(link[:, own]).mean(0)) - REPEAT_COST)
        if max(swaps.max(), drops.max()) <= 0:
            break
        if swaps.max() > drops.max():
            pair = 1 + np.array(np.unravel_index(swaps.argmax(), swaps.shape))
            order[pair] = order[pair[::-1]]
        else:
            copies[tuple(words[own[drops.argmax()]])] -= 1
            order = np.delete(order, 1 + drops.argmax())
    return [words[i] for i in order[1:-1]]
