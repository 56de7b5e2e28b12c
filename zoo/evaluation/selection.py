"""Which queries to look at: those that a method fixed or broke, or that match a text, a category or a rank."""

import re
from dataclasses import dataclass

import numpy as np

from indexing.errors import InputError
from zoo.evaluation.rankings import WHOLE, Rankings

OUTCOMES = ("fixed", "broke", "both", "neither")  # in the top k: the method alone, the baseline alone...
ORDERS = ("change", "benchmark")
_CONDITION = re.compile(r"(<=|>=|<|>|=|≤|≥|top)?(\d{1,9})(?:[-–](\d{1,9}))?")


@dataclass(frozen=True)
class Selection:
    """By default the baseline is the first model and the method is the last."""

    outcome: str = "all"  # or one of OUTCOMES, or "unchanged" for both and neither together
    k: int = 10
    text: str = ""  # words that the query's text must all hold, or its id
    category: str = ""  # a category or a tag
    baseline_rank: str = ""  # such as ">10", "1" or "2-5"
    method_rank: str = ""
    baseline: str = ""
    method: str = ""
    order: str = "change"  # the largest change of rank first

    def __post_init__(self) -> None:
        for value, choices in ((self.outcome, ("all", *OUTCOMES, "unchanged")), (self.order, ORDERS)):
            if value not in choices:
                raise InputError(f"{value[:40]!r} is not one of {', '.join(choices)}")
        if not 0 < self.k < WHOLE:
            raise InputError(f"the top k needs a k of at least 1, not {self.k}")
        rank_range(self.baseline_rank), rank_range(self.method_rank)


def rank_range(condition: str) -> tuple[float, float]:
    """The lowest and highest rank that a condition allows."""
    if not (plain := "".join(condition.lower().split())):
        return 1, np.inf
    found = _CONDITION.fullmatch(plain)
    if not found or (found[1] and found[3]):
        raise InputError(f"cannot read the rank {condition[:40]!r}: write it as 1, >10, <=5 or 2-10")
    sign, rank = found[1] or "=", int(found[2])
    low = {">": rank + 1, ">=": rank, "≥": rank, "=": rank}.get(sign, 1)
    high = {"<": rank - 1, "<=": rank, "≤": rank, "top": rank, "=": int(found[3] or rank)}.get(sign, np.inf)
    return low, high


def lowest_ranks(rankings: Rankings) -> np.ndarray:
    """The target's rank, or the best that it can be when it is beyond the list."""
    return np.where(rankings.ranks > 0, rankings.ranks, rankings.known + 1)


def surely_within(rankings: Rankings, low: float, high: float) -> np.ndarray:
    """A target beyond a list of 50 is surely `>10`, but not surely `>100`."""
    return (lowest_ranks(rankings) >= low) & (np.where(rankings.ranks > 0, rankings.ranks, np.inf) <= high)


def outcomes(baseline: Rankings, method: Rankings, k: int) -> dict[str, np.ndarray]:
    """A mask for each outcome. A query that a short list leaves in doubt has none."""
    hit, miss = ([surely_within(one, *span) for one in (baseline, method)] for span in ((1, k), (k + 1, np.inf)))
    masks = miss[0] & hit[1], hit[0] & miss[1], hit[0] & hit[1], miss[0] & miss[1]
    return dict(zip(OUTCOMES, masks, strict=True)) | {"unchanged": masks[2] | masks[3]}
