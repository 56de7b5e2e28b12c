"""Runs each stage from its settings: the model, its data, its validation and its card."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from indexing.errors import InputError
from training.loop import train
from training.lora import add_lora, merge_lora
from training.spn.data import TrainingData, training_data
from training.spn.features import frozen_features
from training.spn.image_tasks import ImageTask, SprcTask
from training.spn.learning import image_weights, learns, stage_one_model, stage_two_model
from training.spn.settings import StageOne, StageTwo, TripletSettings
from training.spn.tasks import BankTask, InBatchTask
from training.spn.validation import Validation
from training.task import Task
from zoo.composed import ComposedModel
from zoo.compute import Compute
from zoo.methods.spn_paper import SPN
from zoo.registry import method_of
from zoo.token_model import TokenModel


def stage_one(settings: StageOne, load_data: Callable[[], TrainingData] | None = None) -> Path:
    def build(compute: Compute) -> Task:
        data, validation = load_data() if load_data else training_data(settings), Validation(settings)
        model = stage_one_model(settings, compute)
        _describe(model, settings, data, f"with in-batch negatives of type {settings.negative_type}")
        moving = learns(image_weights(model) + (model.pool_weights() if isinstance(model, TokenModel) else []))
        options = _options(model, settings, validation, moving) | {"negative_type": settings.negative_type}
        if moving:
            task = SprcTask if model.record.architecture == "sprc" else ImageTask
            return task(model, data.triplets, data.pool, settings.image_chunk, **options)
        return InBatchTask(
            model, data.triplets, *frozen_features(model, data.pool, data.triplets.references), **options
        )

    return train(build, settings)


def stage_two(settings: StageTwo, load_data: Callable[[], TrainingData] | None = None) -> Path:
    def build(compute: Compute) -> Task:
        if not settings.model:
            raise InputError("give --model, the checkpoint or zoo name to start from")
        data = load_data() if load_data else training_data(settings, settings.extra_negatives)
        validation, model = Validation(settings), stage_two_model(settings.model, settings, compute)
        start, sampled = model.record, f"{settings.negatives:,} of " if settings.negatives else ""
        _describe(model, settings, data, f"with SPN against {sampled}a bank of {len(data.pool):,} images")
        papers = tuple(dict.fromkeys((SPN, *model.record.papers)))
        model.record = replace(model.record, baseline=Path(start.name).name, papers=papers)
        options = _options(model, settings, validation, moving=False) | {"negatives": settings.negatives}
        features = frozen_features(model, data.pool, data.triplets.references)
        if settings.lora_rank:
            add_lora(model.eval(), settings.lora_rank)
        return BankTask(model, data.triplets, *features, **options)

    return train(build, settings)


def _options(model: ComposedModel, settings: TripletSettings, validation: Validation, moving: bool) -> dict[str, Any]:
    if not learns(model.parameters()):
        raise InputError(f"with these settings no weight of this {model.record.architecture} model learns")

    def finish(scores: dict[str, float]) -> None:
        if isinstance(settings, StageTwo) and settings.lora_rank:
            merge_lora(model)
        validation.record(model, scores)

    return {
        "tau": settings.tau,
        "learn_tau": settings.learn_tau,
        "dropout": settings.dropout,
        "validate": lambda: validation.scores(model, keep_index=not moving),
        "finish": finish,
    }


def _describe(model: ComposedModel, settings: TripletSettings, data: TrainingData, how: str) -> None:
    """The new model's card keeps its start's terms, but none of its scores."""
    record = model.record
    start = Path(record.name).name  # cards get published, so no folder of this machine is named
    relatives = (known for known in method_of(record).records if known.architecture == record.architecture)
    papers = record.papers or next((known.papers for known in relatives if not known.baseline), ())
    earlier = f". Before that, as {start}: {record.training_data}" if record.training_data else ""
    model.record = replace(
        record,
        summary=f"{record.architecture}, trained from {start} {how}.",
        baseline=None,
        training_data=data.description + earlier,
        training={},
        papers=papers,
        measured=(),
        reported=(),
    )
