"""Metrics in per cent. Each is a mean of one value a query, which is what lets two models be paired."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.datasets.dataset import Dataset
from zoo.evaluation.rankings import Rankings


@dataclass(frozen=True, eq=False)
class Result:
    """A model's scores with what is needed to read them."""

    benchmark: str
    protocol: str
    metrics: dict[str, float]  # "R@10" overall, then "dress R@10" and so on
    queries: int
    missing_images: int = 0
    note: str = ""  # what a reader must know about this model's scores

    def as_json(self) -> dict[str, Any]:
        about = {"benchmark": self.benchmark, "protocol": self.protocol, "queries": self.queries}
        return (
            self.metrics | about | {"missing_images": self.missing_images} | ({"note": self.note} if self.note else {})
        )


def query_values(dataset: Dataset, rankings: Rankings) -> dict[str, np.ndarray]:
    """Each metric's value for each query. A metric that the lists are too short for is left out."""
    if not dataset.labelled:
        return {}
    protocol, positions = dataset.protocol, dataset.positions
    supported = rankings.known[rankings.used].min()
    values = {}
    if protocol.map_at or protocol.fraction_recall:
        hits = _hits(dataset, rankings.top[:, : max(protocol.map_at + protocol.recall_at)])
        counts = np.array([max(len(triplet.targets), 1) for triplet in dataset.triplets])
    for k in (k for k in protocol.recall_at if k <= supported):
        found = (rankings.ranks > 0) & (rankings.ranks <= k)
        values[f"R@{k}"] = hits[:, :k].sum(axis=1) / counts if protocol.fraction_recall else found
    for k in (k for k in protocol.map_at if k <= supported):
        precisions = hits[:, :k].cumsum(axis=1) / np.arange(1, hits[:, :k].shape[1] + 1)
        values[f"mAP@{k}"] = (precisions * hits[:, :k]).sum(axis=1) / np.minimum(counts, k)
    for k in (k for k in protocol.subset_at if k <= rankings.subset_top.shape[1]):
        targets = np.array([positions[triplet.target] for triplet in dataset.triplets])
        values[f"R_subset@{k}"] = (rankings.subset_top[:, :k] == targets[:, None]).any(axis=1)
    values = {name: 100 * value.astype(float) for name, value in values.items()}
    if protocol.rmean and values.keys() >= set(protocol.rmean):
        values["Rmean"] = np.mean([values[name] for name in protocol.rmean], axis=0)
    if protocol.rsum and values.keys() >= set(protocol.rsum):
        values["Rsum"] = np.sum([values[name] for name in protocol.rsum], axis=0)
    return values


def summarise(values: dict[str, np.ndarray], categories: np.ndarray, used: np.ndarray) -> dict[str, float]:
    """Unweighted means over the categories, then each category's own if there are several."""
    masks = {str(name): used & (categories == name) for name in dict.fromkeys(categories[used])}
    means = {name: {metric: float(v[mask].mean()) for metric, v in values.items()} for name, mask in masks.items()}
    overall = {metric: float(np.mean([found[metric] for found in means.values()])) for metric in values}
    parts = {f"{name} {metric}": mean for name, found in means.items() for metric, mean in found.items()}
    return overall | parts if len(masks) > 1 else overall


def score(dataset: Dataset, rankings: Rankings) -> Result:
    values, used = query_values(dataset, rankings), rankings.used
    metrics = summarise(values, np.array([triplet.category for triplet in dataset.triplets]), used)
    if "mAP@10" in values:  # CIRCO's break-down by semantic aspect
        for tag in sorted({tag for triplet in dataset.triplets for tag in triplet.tags}):
            if (tagged := used & np.array([tag in triplet.tags for triplet in dataset.triplets])).any():
                metrics.setdefault(f"{tag} mAP@10", float(values["mAP@10"][tagged].mean()))
    metrics |= {name: value for name, value in rankings.details.get("metrics", {}).items() if name not in metrics}
    note = rankings.details.get("note", "")
    return Result(str(dataset), rankings.full_protocol, metrics, int(used.sum()), rankings.missing_images, note)


def _hits(dataset: Dataset, top: np.ndarray) -> np.ndarray:
    correct = [{dataset.positions[item] for item in triplet.targets} for triplet in dataset.triplets]
    return np.array([[at in right for at in row] for row, right in zip(top.tolist(), correct, strict=True)], bool)
