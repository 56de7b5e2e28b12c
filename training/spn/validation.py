"""Scores after each epoch, by the same evaluation that `rzoo eval` runs."""

from dataclasses import replace

from indexing.errors import InputError
from indexing.store import VectorStore
from training.spn.settings import TripletSettings
from zoo.composed import ComposedModel
from zoo.datasets import open_dataset
from zoo.evaluation.live import evaluate_model
from zoo.records import Scores

_HINT = "give --validation none to keep the last epoch"


class Validation:
    """Opens its split at once, so that a missing one is refused before any training."""

    def __init__(self, settings: TripletSettings) -> None:
        self.dataset = None
        if settings.validation and (settings.data or settings.dataset == "openmoji"):
            try:
                self.dataset = open_dataset(settings.dataset, settings.data, settings.validation)
                self.dataset.require_images()
            except InputError as error:
                raise InputError(f"cannot validate: {error}; {_HINT}") from error
            if not self.dataset.labelled:
                raise InputError(f"{self.dataset} has no targets to validate on; {_HINT}")

    def scores(self, model: ComposedModel, keep_index: bool) -> dict[str, float]:
        """Rmean first, since it picks the epoch; R@10 where the benchmark defines none."""
        if self.dataset is None:
            return {}
        # A copy of the gallery, whose vectors leave the device with it.
        metrics = evaluate_model(model, replace(self.dataset, source=replace(self.dataset.images))).metrics
        if not keep_index:  # the encoder changes with the next step, and an index for every epoch fills disks
            VectorStore(model.gallery_encoder.fingerprint).path.unlink(missing_ok=True)
        names = dict.fromkeys(("Rmean", "R@10", *self.dataset.protocol.headline))
        return {name: metrics[name] for name in names if name in metrics}

    def record(self, model: ComposedModel, scores: dict[str, float]) -> None:
        if self.dataset and scores:
            protocol = f"{self.dataset.protocol}, epoch chosen on this split"
            model.record = replace(model.record, measured=(Scores(str(self.dataset), protocol, scores),))
