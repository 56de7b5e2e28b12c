"""The model that a stage starts from, and which of its weights learn."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import torch

from indexing.errors import InputError, first_line
from indexing.progress import notice
from training.spn.settings import StageOne, StageTwo, TripletSettings
from zoo.composed import BackboneModel, ComposedModel
from zoo.compute import Compute
from zoo.model import build_model, load_model
from zoo.records import ModelRecord
from zoo.registry import records
from zoo.token_model import TokenModel


def stage_one_model(settings: StageOne, compute: Compute) -> ComposedModel:
    """`model` goes on learning, or lends its backbone; else `backbone` starts; else the data set's CLIP4CIR does."""
    if settings.backbone and not settings.model:
        folder = Path(settings.backbone).expanduser()
        backbone = str(folder.resolve()) if folder.is_dir() else settings.backbone
        config = {**settings.config, "tuned": sorted(settings.tuned), "target_pad": settings.target_pad}
        model = _built(ModelRecord(settings.backbone, settings.architecture, "", backbone, config), compute)
    elif (start := settings.model or f"clip4cir.{settings.layout}") in records() or settings.model:
        model = _started(start, settings, settings.tuned, compute)
    else:
        raise InputError("give --backbone or --model to start from")
    _freeze_towers(model, keep=settings.tuned)
    return model.eval()


def stage_two_model(start: str, settings: StageTwo, compute: Compute) -> ComposedModel:
    """Everything behind the gallery's vectors is frozen, so the trained model keeps the index of its start."""
    towers = ["text"] if settings.tune_text else []
    model = _started(start, settings, towers, compute)
    if isinstance(model, TokenModel):
        model.untie()
        _freeze(model.pool_weights())
    _freeze_towers(model, keep=towers)
    return model.eval()


def image_weights(model: ComposedModel) -> list[torch.Tensor]:
    """The model's own tensors behind what it reads of a reference."""
    if isinstance(model, TokenModel):
        return model.image_weights()
    return _tower(model, "image")


def learns(tensors: Iterable[torch.Tensor]) -> bool:
    return any(tensor.requires_grad for tensor in tensors)


def _started(start: str, settings: TripletSettings, towers: Collection[str], compute: Compute) -> ComposedModel:
    """The weights of `start` in a model of the wanted architecture, which owns these towers too."""
    model = _composed(load_model(start, compute.device))
    record, architecture = model.record, settings.architecture or model.record.architecture
    same = architecture == record.architecture
    if same and settings.config:
        notice(f"{start} keeps its own sizes: the setting `config` is for a new network")
    if not isinstance(model, BackboneModel):
        if not same:
            raise InputError(f"{start} is a {record.architecture}, and cannot start a {architecture}")
        return model
    tuned = model.backbone.tuned | set(towers)
    if same and tuned == model.backbone.tuned:
        return model
    config = record.config if same else {**settings.config, "target_pad": model.backbone.target_pad}
    rebuilt = _built(replace(record, architecture=architecture, config={**config, "tuned": sorted(tuned)}), compute)
    rebuilt.load_state_dict(model.own_state(), strict=False)
    return rebuilt


def _built(record: ModelRecord, compute: Compute) -> ComposedModel:
    try:
        return _composed(build_model(record, compute))
    except (TypeError, RuntimeError) as error:
        raise InputError(f"cannot build a {record.architecture} with this config: {first_line(error)[:200]}") from error


def _composed(model: torch.nn.Module) -> ComposedModel:
    if not isinstance(model, ComposedModel):
        raise InputError(f"{type(model).__name__} ranks rooms, and this recipe trains models of images")
    return model


def _tower(model: ComposedModel, name: str) -> list[torch.Tensor]:
    backbone = getattr(model, "backbone", None)
    return list(backbone.own.tower(name).values()) if backbone and backbone.own else []


def _freeze_towers(model: ComposedModel, keep: Collection[str]) -> None:
    _freeze([] if "image" in keep else image_weights(model))
    _freeze([] if "text" in keep else model.text_weights() if isinstance(model, TokenModel) else _tower(model, "text"))


def _freeze(tensors: Iterable[torch.Tensor]) -> None:
    for tensor in tensors:
        tensor.requires_grad_(False)
