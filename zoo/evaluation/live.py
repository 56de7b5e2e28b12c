"""Rank a data set with a model, through the retriever that also serves searches."""

import inspect
from typing import Any

import numpy as np

from indexing.progress import progress
from zoo.composed import ComposedModel
from zoo.datasets.dataset import Dataset
from zoo.evaluation.metrics import Result, score
from zoo.evaluation.rankings import Rankings, rank_by_scores
from zoo.retriever import Query, Retriever


def evaluate_model(model: ComposedModel, dataset: Dataset, **options: Any) -> Result:
    """Score a model as it is now, so training can call it. `options` go to its `compose`."""
    return score(dataset, rank_with_model(model, dataset, **options))


def rank_with_model(model: ComposedModel, dataset: Dataset, **options: Any) -> Rankings:
    retriever, triplets = Retriever(model, dataset.require_images()), dataset.triplets
    verbatim = all(t.prompt for t in triplets) and "verbatim" in inspect.signature(model.compose).parameters
    queries = [Query(text=t.prompt if verbatim else t.text, item=t.reference) for t in triplets]
    options |= {"verbatim": True} if verbatim else {}
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        model.prepare_texts([query.text for query in queries])
        with progress(f"Ranking with {model.record.name}", len(queries)) as advance:

            def scores(rows: list[int]) -> np.ndarray:
                found = retriever.scores([queries[row] for row in rows], **options)
                advance(len(rows))
                return found

            return rank_by_scores(dataset, retriever.gallery.ids, scores)
    finally:
        for module, training in modes.items():
            module.training = training
