"""Look-alikes that differ in one trait, worded as a request for that one change."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from indexing.digests import digest_of

_BLOCK = 256  # references whose similarities are in memory at once
_PLAIN = ("{new}", "make it {new}", "the same but {new}", "change it to {new}")
_SWAPS = ("{new} instead of {old}", "{new} rather than {old}", "{new}, not {old}")


class Change(NamedTuple):
    trait: str
    old: str
    new: str


def edit_pairs(
    vectors: np.ndarray, traits: Sequence[Mapping[str, str]], references: np.ndarray, count: int
) -> Iterator[tuple[int, int, Change]]:
    """For each reference and each of its traits, the `count` most similar rows that differ in that trait alone.

    A trait that either picture lacks is no difference.
    """
    names = sorted({name for found in traits for name in found})
    codes = [np.unique(["", *(found.get(name, "") for found in traits)], return_inverse=True)[1][1:] for name in names]
    for start in range(0, len(references), _BLOCK):
        block = references[start : start + _BLOCK]
        similarity = vectors[block] @ vectors.T
        differs = [(code[block, None] != code) & (code[block, None] > 0) & (code > 0) for code in codes]
        alone = np.sum(differs, axis=0, dtype=np.uint16) == 1
        for name, changed in zip(names, differs, strict=True):
            for reference, scores, allowed in zip(block.tolist(), similarity, changed & alone, strict=True):
                rows = np.flatnonzero(allowed)
                for target in rows[np.argsort(-scores[rows], kind="stable")[:count]].tolist():
                    yield reference, target, Change(name, traits[reference][name], traits[target][name])


@cache
def edit_wordings(change: Change) -> tuple[str, ...]:
    """Only one wording names the old value: there are many more changes than values, and each text must be encoded."""
    swap = _SWAPS[int(digest_of(*change)[:8], 16) % len(_SWAPS)]
    return tuple(wording.format(old=change.old, new=change.new) for wording in (swap, *_PLAIN))
