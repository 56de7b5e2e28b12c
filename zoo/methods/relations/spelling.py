"""Noisy-channel spelling correction from the training descriptions' word and word-pair counts."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from zoo.methods.relations.word_order import reorder

TRUSTED_COUNT = 30  # a word seen this often is corrected only in a text that has non-words
EDIT_COST = 5.5  # nats, for a slip at a particular place
LETTER_COST = 3.0  # more for one that brings in a letter, which might have been any of the others
UNSEEN_COUNT = 2e-4  # what a string that is in no word list is worth, against EDIT_COST
GARBLED_WORDS, GARBLED_SHARE = 12, 0.04  # in a text this long with this share of non-words, order is doubted too
INFLECTED_COUNT = 0.05
_MOST_CANDIDATES = 7
_ENDING = re.compile(r"(?:(?<!s)s|ed|ing|ly|ish)$")
_LOOKALIKES = str.maketrans("0158", "olsb")

type _Path = tuple[float, list[str]]  # a log probability and the words so far


class Speller:
    def __init__(self, counts: Mapping[str, float], pairs: Mapping[str, int], protected: Collection[str]) -> None:
        """`protected` words, the names of things, are never corrected and are always candidates."""
        self.counts = {**counts, **{word: max(counts.get(word, 0), TRUSTED_COUNT) for word in protected}}
        self.pairs, self.protected = pairs, protected
        self.total = sum(self.counts.values())
        self.common = [word for word, count in self.counts.items() if count >= 5 and _has_letters(word)]
        self._candidates = lru_cache(20000)(self._find_candidates)

    def correct(self, tokens: Sequence[str]) -> list[str]:
        slips = sum(self._count(word) == UNSEEN_COUNT and _has_letters(word) for word in tokens)
        garbled = len(tokens) >= GARBLED_WORDS and slips >= max(2, GARBLED_SHARE * len(tokens))
        words = self._likeliest([self._candidates(w) if self._doubts(w, slips) else {w: 0} for w in tokens])
        return reorder(words, self._follows) if garbled else words

    def _doubts(self, word: str, slips: int) -> bool:
        rare = self.counts.get(word, 0) < TRUSTED_COUNT
        return (rare or slips > 0) and word not in self.protected and _has_letters(word)

    def _likeliest(self, options: Sequence[Mapping[str, float]]) -> list[str]:
        """Viterbi: one word from each place's options, by their costs and by how well neighbours fit."""
        paths: dict[str, _Path] = {".": (0.0, [])}
        for costs in [*options, {".": 0}]:
            paths = {word: self._extended(paths, word, cost) for word, cost in costs.items()}
        return paths["."][1][:-1]

    def _extended(self, paths: Mapping[str, _Path], word: str, cost: float) -> _Path:
        score, last = max((score + math.log(self._follows(last, word)), last) for last, (score, _) in paths.items())
        return score - cost, [*paths[last][1], word]

    def _find_candidates(self, word: str) -> dict[str, float]:
        """What may have been meant, with the cost of the slips that would make it this word."""
        plain = word.translate(_LOOKALIKES)
        limit = 1 if len(word) < 3 or self._count(word) > UNSEEN_COUNT else 2 if len(word) < 7 else 3
        close = process.extract(plain, self.common, scorer=OSA.distance, score_cutoff=limit, limit=None)
        costs = {
            other: EDIT_COST * edits + LETTER_COST * (Counter(plain) - Counter(other)).total()
            for other, edits, _ in close
        }
        likeliest = sorted(costs, key=lambda other: costs[other] - math.log(self._count(other)))[:_MOST_CANDIDATES]
        return {other: costs[other] for other in likeliest} | {word: 0}

    def _count(self, word: str) -> float:
        """An unlisted inflection of a listed word, such as "bends", is rare but no slip."""
        stem = _ENDING.sub("", word)
        return self.counts.get(word) or (INFLECTED_COUNT if stem in self.counts and len(stem) > 3 else UNSEEN_COUNT)

    def _follows(self, first: str, second: str) -> float:
        """P(second | first), smoothed towards P(second)."""
        prior = self._count(second) / self.total
        seen = self.counts.get(first, 0)
        smoothing = 20 + 0.2 * seen
        return (self.pairs.get(f"{first} {second}", 0) + smoothing * prior) / (seen + smoothing)


def _has_letters(word: str) -> bool:
    return any(map(str.isalpha, word))
