"""The ablations as one figure, with a panel for each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from zoo.evaluation.export.canvas import BLUE, RULE, canvas, printable

_METRIC = "R@10"
_CURVES = {"size": "Rows at test time", "neighbours": "Neighbours at test time", "share": "Share of training pairs"}
_CHOICES = {"controls": "Controls at test time", "encoder": "Database images in training"}


class Point(NamedTuple):
    study: str
    label: str
    metrics: dict[str, float]


def save_plot(path: Path, points: Sequence[Point]) -> None:
    """All panels have one scale, so that a flat curve looks flat."""
    scores = [point.metrics[_METRIC] for point in points]
    limits = min(scores) - 3, max(scores) + 3
    with canvas(path, 6.6, 3.8) as figure:
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(2, 1)
        top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        panels = [*top.subplots(1, len(_CURVES), sharey=True), *bottom.subplots(1, len(_CHOICES))]
        for axes, (study, title) in zip(panels, (_CURVES | _CHOICES).items(), strict=True):
            found = {printable(point.label): point.metrics[_METRIC] for point in points if point.study == study}
            labels, values = list(found), list(found.values())
            places = list(zip(labels, values, strict=True) if study in _CURVES else zip(values, labels, strict=True))
            axes.plot(*zip(*places, strict=True), "o-" if study in _CURVES else "o", color=BLUE, markersize=4)
            for place, value in zip(places, values, strict=True):
                axes.annotate(f"{value:.1f}", place, (0, 4), textcoords="offset points", ha="center")
            axes.margins(0.2)
            if study in _CURVES:
                axes.set(ylim=limits, ylabel=_METRIC if axes is panels[0] else "")
            else:
                axes.set(xlim=limits, xlabel=_METRIC)
                axes.invert_yaxis()
            axes.set_title(title, fontsize=8)
            axes.grid(axis="y", color=RULE, linewidth=0.4)
            axes.spines[["top", "right"]].set_visible(False)
