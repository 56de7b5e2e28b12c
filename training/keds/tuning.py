"""Scores for many mixes and edits from one pass of the text tower, and the choice of the best."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch

from indexing.index import build_index
from indexing.progress import progress
from indexing.search import Searcher
from zoo.datasets.dataset import Dataset
from zoo.evaluation.metrics import score
from zoo.evaluation.rankings import rank_by_scores
from zoo.methods.keds.model import Keds
from zoo.methods.pic2word.model import PseudoWordModel, query
from zoo.retriever import QUERY_BATCH

MIXES = (0.0, 0.25, 0.5, 0.75, 1.0)
WEIGHTS = (1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0)
ORIGINS = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


@dataclass(eq=False)
class Reading:
    """A model's prompt features for every query of a benchmark."""

    model: PseudoWordModel
    dataset: Dataset
    searcher: Searcher
    references: torch.Tensor
    features: torch.Tensor

    @staticmethod
    @torch.no_grad()
    def of(model: PseudoWordModel, dataset: Dataset) -> "Reading":
        index = build_index(dataset.require_images(), model.gallery_encoder)
        rows = [index.gallery.row(triplet.reference) for triplet in dataset.triplets]
        references = torch.from_numpy(index.features[rows]).to(model.compute.device, torch.float32)
        prompts, parts = model.prompts([triplet.text for triplet in dataset.triplets]), []
        with progress(f"Reading {dataset} with {model.record.name}", len(rows)) as advance:
            for start in range(0, len(rows), QUERY_BATCH):
                part = slice(start, start + QUERY_BATCH)
                parts.append(model.read(model.pseudo_words(references[part]), prompts[part], model.edits))
                advance(len(prompts[part]))
        return Reading(model, dataset, Searcher(index, model.compute.device), references, torch.cat(parts, dim=2))

    def metrics(self, **changes: Any) -> dict[str, float]:
        """With the model's own `mix` and `edit`, but for the changes."""
        config = {**self.model.record.config, **changes}
        shares = self.model.shares(config.get("mix")) if isinstance(self.model, Keds) else [1.0]
        queries = query(self.references, self.features, shares, **config.get("edit") or {})
        ids = self.searcher.gallery.ids
        rankings = rank_by_scores(self.dataset, ids, lambda rows: self.searcher.scores(queries[rows]))
        return score(self.dataset, rankings).metrics

    def best_settings(self) -> dict[str, Any]:
        """By the mean of all the benchmark's recalls, which is steadier than any one."""
        edits = [{"weight": weight, "origin": origin} for weight, origin in product(WEIGHTS, ORIGINS)]
        choices = [{"edit": edit} for edit in edits] if self.model.edits else [{}]
        if self.features.shape[1] > 1:
            choices = [{**choice, "mix": mix} for choice in choices for mix in MIXES]
        return max(choices, key=lambda choice: self._mean_recall(self.metrics(**choice)))

    def _mean_recall(self, metrics: dict[str, float]) -> float:
        return float(np.mean([metrics[f"R@{k}"] for k in self.dataset.protocol.recall_at]))
