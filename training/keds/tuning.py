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
from zoo.evaluation.rankings import Rankings, rank_by_scores
from zoo.methods.keds.model import Keds
from zoo.methods.pic2word.model import PseudoWordModel, query
from zoo.retriever import QUERY_BATCH

MIXES = (0.0, 0.25, 0.5, 0.75, 1.0)
WEIGHTS = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0)
ORIGINS = (0.0, 0.4, 0.6, 0.7, 0.8, 0.9, 1.0)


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
        return score(self.dataset, self._rankings(changes)).metrics

    def best_settings(self) -> dict[str, Any]:
        """By the mean logarithm of the targets' ranks, which is steadier on few queries than any recall."""
        edits = [{"weight": weight, "origin": origin} for weight, origin in product(WEIGHTS, ORIGINS)]
        choices: list[dict[str, Any]] = [{"edit": edit} for edit in edits] if self.model.edits else [{}]
        if self.features.shape[1] > 1:
            choices = [{**choice, "mix": mix} for choice in choices for mix in MIXES]
        return min(choices, key=self._mean_log_rank)

    def _mean_log_rank(self, changes: dict[str, Any]) -> float:
        ranks = self._rankings(changes).ranks
        return float(np.log(ranks[ranks > 0]).mean())

    def _rankings(self, changes: dict[str, Any]) -> Rankings:
        config = {**self.model.record.config, **changes}
        shares = self.model.shares(config.get("mix")) if isinstance(self.model, Keds) else [1.0]
        queries = query(self.references, self.features, shares, **config.get("edit") or {})
        return rank_by_scores(self.dataset, self.searcher.gallery.ids, lambda rows: self.searcher.scores(queries[rows]))
