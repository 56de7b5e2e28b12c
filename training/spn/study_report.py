"""A study's scores as results.json and as a plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from indexing.cache import write_json
from zoo.datasets.dataset import Dataset
from zoo.evaluation.export.canvas import BLUE, GREY, RULE, canvas, printable

FORMAT = 1
_Scores = Mapping[str, float]


def write_report(
    out: Path,
    title: str,
    dataset: Dataset,
    arms: Mapping[str, Sequence[_Scores]],
    start: _Scores | None,
    samples: Sequence[Mapping[str, str]],
) -> None:
    """Each arm has an entry a seed. `start` is the score before training."""
    facts = {"benchmark": str(dataset), "protocol": str(dataset.protocol), "queries": len(dataset.triplets)}
    write_json(out / "results.json", {"format": FORMAT, **facts, "start": start, "arms": arms, "samples": samples}, 2)
    metric = next(iter(next(iter(arms.values()))[0]))
    values = np.array([[scores[metric] for scores in runs] for runs in arms.values()])
    rows, means = np.arange(len(arms)), values.mean(axis=1)
    with canvas(out / "plot.svg", 5, 0.9 + 0.19 * len(arms)) as figure:
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(ylim=(len(arms) - 0.5, -0.5), title=title, axisbelow=True)
        axes.set_xlabel(printable(f"{metric} on {dataset} (%)"))
        axes.set_yticks(rows, list(arms))
        axes.secondary_yaxis("right").set_yticks(rows, [f"{mean:.1f}" for mean in means])
        axes.grid(axis="y", color=RULE, linewidth=0.5)
        axes.scatter(means, rows, 22, BLUE, label="mean")
        axes.scatter(
            values, np.broadcast_to(rows[:, None], values.shape), 30, GREY, marker="|", lw=0.8, label="one seed"
        )
        if start:
            axes.axvline(start[metric], color=GREY, linewidth=0.8, linestyle="dashed", label="before training")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
