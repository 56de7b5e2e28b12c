"""Noisy-channel spelling correction from the training descriptions' word and word-pair counts."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from zoo.methods.relations.word_order import reorder

TRUSTED_COUNT = 30  # a word seen this often is never corrected
EDIT_COST = 7.0  # nats; roughly one word in a thousand suffers any one particular slip
UNSEEN_COUNT = 2e-4  # what a string that is in no word list is worth, against EDIT_COST
GARBLED_WORDS, GARBLED_SHARE = 12, 0.04  # in a text this long with this share of non-words, order is doubted too
INFLECTED_COUNT = 0.05
_ENDING = re.compile(r"(?:(?<!s)s|ed|ing|ly|ish)$")
_LOOKALIKES = str.maketrans("0158", "olsb")


class Speller:
    def __init__(self, counts: Mapping[str, float], pairs: Mapping[str, int], protected: Collection[str]) -> None:
        """`protected` words, the names of things, are never corrected and are always candidates."""
        self.counts = {**counts, **{word: max(counts.get(word, 0), TRUSTED_COUNT) for word in protected}}
        self.pairs = pairs
        self.total = sum(self.counts.values())
        self.common = [word for word, count in self.counts.items() if count >= 5]
        self._candidates = lru_cache(20000)(self._find_candidates)

    def correct(self, tokens: Sequence[str]) -> list[str]:
        words = [".", *tokens, "."]
        for i, word in enumerate(tokens, start=1):
            if self.counts.get(word, 0) < TRUSTED_COUNT and any(letter.isalpha() for letter in word):
                before, after = words[i - 1], words[i + 1]
                words[i] = max(self._candidates(word), key=lambda option: self._fit(before, option, after))[0]
        slips = sum(self._count(word) == UNSEEN_COUNT and any(map(str.isalpha, word)) for word in tokens)
        garbled = len(tokens) >= GARBLED_WORDS and slips >= max(2, GARBLED_SHARE * len(tokens))
        return reorder(words[1:-1], self._follows) if garbled else words[1:-1]

    def _find_candidates(self, word: str) -> list[tuple[str, float]]:
        plain = word.translate(_LOOKALIKES)
        limit = 1 if len(word) < 4 or self._count(word) > UNSEEN_COUNT else 2 if len(word) < 9 else 3
        close = process.extract(plain, self.common, scorer=OSA.distance, score_cutoff=limit, limit=30)
        return [(word, 0.0), *((other, EDIT_COST * edits) for other, edits, _ in close)]

    def _fit(self, before: str, option: tuple[str, float], after: str) -> float:
        word, cost = option
        return math.log(self._follows(before, word) * self._follows(word, after)) - cost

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
