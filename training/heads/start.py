"""The Combiner that a run starts from."""

from indexing.errors import InputError
from training.heads.settings import HeadSettings
from training.spn.learning import stage_one_model
from training.spn.settings import StageOne
from zoo.compute import Compute
from zoo.methods.combiner.model import CombinerModel
from zoo.registry import find_record


def starting_head(settings: HeadSettings, compute: Compute) -> CombinerModel:
    """A new one computes the sum that it replaces."""
    start = find_record(settings.model)
    new = {"text_weight": start.config.get("text_weight", 1.0)} | settings.config
    config = {} if start.architecture == "combiner" else new
    model = stage_one_model(StageOne(model=settings.model, architecture="combiner", config=config, tuned=()), compute)
    if not isinstance(model, CombinerModel):
        raise InputError(f"{settings.model} cannot start a Combiner")
    return model
