"""Scores after each epoch, by the same evaluation that `rzoo eval` runs."""

from dataclasses import replace

from indexing.errors import InputError
from indexing.progress import notice
from indexing.store import VectorStore
from training.spn.data import open_split
from training.spn.settings import TripletSettings
from zoo.composed import ComposedModel
from zoo.datasets.dataset import Dataset
from zoo.evaluation.live import evaluate_model
from zoo.records import Scores


def labelled_split(settings: TripletSettings, split: str) -> Dataset:
    dataset = open_split(settings, split)
    dataset.require_images()
    if not dataset.labelled:
        raise InputError(f"{dataset} has no targets")
    another_part = settings.layout == "csv" and split != settings.split
    if another_part and dataset.triplets == open_split(settings, settings.split).triplets:
        raise _Undivided(f"{dataset.name} has no `split` column that sets {split} rows apart")
    return dataset


def headline_scores(model: ComposedModel, dataset: Dataset) -> dict[str, float]:
    """Rmean first, since it picks the epoch; R@10 where the benchmark defines none."""
    # A copy of the gallery, whose vectors leave the device with it.
    metrics = evaluate_model(model, replace(dataset, source=replace(dataset.images))).metrics
    return {name: metrics[name] for name in ("Rmean", "R@10", *dataset.protocol.headline) if name in metrics}


class _Undivided(InputError):
    """A table that gives its training rows for any split."""


class Validation:
    """Opens its split at once, so that a missing one is refused before any training."""

    def __init__(self, settings: TripletSettings) -> None:
        self.dataset = None
        try:
            if settings.validation:
                self.dataset = labelled_split(settings, settings.validation)
        except _Undivided as cause:
            notice(f"{cause}, so the last epoch is kept, unscored")
        except InputError as error:
            raise InputError(f"cannot validate: {error}; give --validation none to keep the last epoch") from error

    def scores(self, model: ComposedModel, keep_index: bool) -> dict[str, float]:
        if self.dataset is None:
            return {}
        scores = headline_scores(model, self.dataset)
        if not keep_index:  # the encoder changes with the next step, and an index for every epoch fills disks
            VectorStore(model.gallery_encoder.fingerprint).path.unlink(missing_ok=True)
        return scores

    def record(self, model: ComposedModel, scores: dict[str, float]) -> None:
        if self.dataset and scores:
            protocol = f"{self.dataset.protocol}, epoch chosen on this split"
            model.record = replace(model.record, measured=(Scores(str(self.dataset), protocol, scores),))
