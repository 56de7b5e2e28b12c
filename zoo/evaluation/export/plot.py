"""Each query's rank under one model against another. The page and the saved figure draw the same points."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from zoo.evaluation.comparison import Comparison
from zoo.evaluation.rankings import WHOLE, Rankings
from zoo.evaluation.selection import OUTCOMES, Selection, outcomes

_BEYOND = 1.6  # where a target beyond the list is drawn, as a multiple of the list's length


@dataclass(frozen=True)
class Axis:
    """Positions run from 0 to 1 on a logarithmic scale."""

    model: str
    positions: np.ndarray  # a query each
    ticks: dict[float, str]
    threshold: float  # between rank k and the next


@dataclass(frozen=True)
class RankPlot:
    x: Axis
    y: Axis
    groups: dict[str, np.ndarray]  # the rows of the queries with each outcome


def rank_plot(comparison: Comparison, selection: Selection) -> RankPlot:
    names = comparison.pair(selection)
    pair = [comparison.rankings[name] for name in names]
    deepest = max(int(max(found.ranks.max(), found.known[found.known < WHOLE].max(initial=0))) for found in pair)
    limit = max(deepest, selection.k, 10) * _BEYOND * 1.25
    x, y = (
        _axis(name, found, limit, selection.k, at) for at, (name, found) in enumerate(zip(names, pair, strict=True))
    )
    split = outcomes(pair[0], pair[1], selection.k)
    groups = {name: split[name] for name in OUTCOMES}
    groups["unknown"] = ~np.logical_or.reduce(list(groups.values()))
    return RankPlot(x, y, {name: np.flatnonzero(mask & comparison.shared) for name, mask in groups.items()})


def _axis(name: str, rankings: Rankings, limit: float, k: int, seed: int) -> Axis:
    def position(rank: np.ndarray | float) -> np.ndarray:
        return np.log(np.divide(rank, 0.7)) / np.log(limit / 0.7)

    # Ranks are whole numbers, so without jitter hundreds of queries would be one dot.
    jitter = np.random.default_rng(seed).uniform(-1, 1, len(rankings.ranks))
    truncated = rankings.known < WHOLE
    ends = np.where(truncated, np.maximum(rankings.known, 1), limit / _BEYOND / 1.25) * _BEYOND
    ranks = np.where(rankings.ranks > 0, rankings.ranks + 0.22 * jitter, ends * (1 + 0.12 * jitter))
    last = int(rankings.known[rankings.used].max())
    ticks = {
        float(position(rank)): f"{rank:,}" for rank in (1, 10, 100, 1000, 10_000, 100_000) if rank < min(last, limit)
    }
    if last < WHOLE:
        ticks[float(position(max(last, 1) * _BEYOND))] = f"> {last}"
    return Axis(name, position(ranks), ticks, float(position(k + 0.5)))


def save_plot(path: Path, comparison: Comparison, selection: Selection) -> None:
    from zoo.evaluation.export.canvas import BLUE, GREY, RED, RULE, canvas, printable

    if not comparison.dataset.labelled:
        raise InputError(f"{comparison.dataset} has no public targets, so there are no ranks to plot")
    plot = rank_plot(comparison, selection)
    with canvas(path, 3.3, 3.4) as figure:
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1), aspect="equal")
        axes.plot([0, 1], [0, 1], color=RULE, linewidth=0.6, zorder=0)
        axes.axvline(plot.x.threshold, color=GREY, linewidth=0.5, linestyle="dashed")
        axes.axhline(plot.y.threshold, color=GREY, linewidth=0.5, linestyle="dashed")
        for outcome, rows in plot.groups.items():
            colour = {"fixed": BLUE, "broke": RED}.get(outcome)
            label = f"{outcome} at {selection.k}: {len(rows):,}" if colour else None
            axes.scatter(
                plot.x.positions[rows], plot.y.positions[rows], 4, colour or GREY, alpha=0.55, lw=0, label=label
            )
        for side, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
            side.set_ticks(list(axis.ticks), list(axis.ticks.values()))
            side.set_label_text(f"Target's rank under {printable(axis.model)}")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper center", ncols=2, frameon=False, markerscale=2)
