"""Rank a data set with a model, through the retriever that also serves searches."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice, progress
from zoo.composed import ComposedModel
from zoo.datasets.dataset import Dataset
from zoo.evaluation.metrics import Result, score
from zoo.evaluation.rankings import Rankings, rank_by_scores
from zoo.retriever import Query, Retriever


def evaluate_model(model: ComposedModel, dataset: Dataset, **options: Any) -> Result:
    """Score a model as it is now, so training can call it. `options` go to its `compose`."""
    return score(dataset, rank_with_model(model, dataset, **options))


def rank_with_model(model: ComposedModel, dataset: Dataset, **options: Any) -> Rankings:
    images, triplets = dataset.require_images(), dataset.triplets
    verbatim = all(t.prompt for t in triplets) and "verbatim" in inspect.signature(model.compose).parameters
    queries = [Query(text=t.prompt if verbatim else t.text, item=t.reference) for t in triplets]
    options |= {"verbatim": True} if verbatim else {}
    _check_options(model, options)
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        retriever = Retriever(model, images)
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


def rank_another_text(model: ComposedModel, dataset: Dataset, row: int, text: str, **options: Any) -> Rankings:
    """The one-row ranking of a query whose text was edited. Unlike a data set's texts, it is not stored."""
    retriever, triplet = Retriever(model, dataset.require_images()), dataset.triplets[row]
    query = Query(text=retriever.readable_part(text), item=triplet.reference)
    if len(query.text) < len(" ".join(text.split())):
        notice(f"The text is too long for {model.record.name} and was cut after “…{query.text[-40:]}”")
    alone = replace(dataset, triplets=[triplet], galleries={triplet.category: dataset.galleries[triplet.category]})
    return rank_by_scores(alone, retriever.gallery.ids, lambda _: retriever.scores([query], **options))


def _check_options(model: ComposedModel, options: dict[str, Any]) -> None:
    try:
        inspect.signature(model.compose).bind(None, None, **options)
    except TypeError as error:
        raise InputError(f"{model.record.name} cannot take these options: {error}") from error
