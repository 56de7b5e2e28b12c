"""The model that a stage starts from, and which of its weights learn."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import torch

from indexing.errors import InputError
from training.spn.settings import StageOne, StageTwo
from zoo.composed import BackboneModel, ComposedModel
from zoo.compute import Compute
from zoo.model import build_model, load_model
from zoo.records import ModelRecord
from zoo.token_model import TokenModel


def stage_one_model(settings: StageOne, compute: Compute) -> ComposedModel:
    """`model` goes on learning, or lends its backbone to another architecture; else a pretrained backbone starts."""
    architecture = settings.architecture
    if settings.model:
        model = _load(settings.model, compute)
    elif settings.backbone:
        folder = Path(settings.backbone).expanduser()
        backbone = str(folder.resolve()) if folder.is_dir() else settings.backbone
        config = {"tuned": list(settings.tuned), "target_pad": settings.target_pad}
        model = _composed(build_model(ModelRecord(settings.backbone, architecture, "", backbone, config), compute))
    else:
        raise InputError("give --backbone or --model to start from")
    if isinstance(model, BackboneModel):
        model = _rebuilt(model, architecture, settings.tuned)
    if model.record.architecture != architecture:
        raise InputError(f"{settings.model} is a {model.record.architecture}, and cannot start a {architecture}")
    _freeze_towers(model, keep=settings.tuned)
    return model.eval()


def stage_two_model(settings: StageTwo, compute: Compute) -> ComposedModel:
    """Everything behind the gallery's vectors is frozen, so the trained model keeps the index of its start."""
    if not settings.model:
        raise InputError("give --model, the checkpoint or zoo name to start from")
    model, towers = _load(settings.model, compute), ["text"] if settings.tune_text else []
    if isinstance(model, BackboneModel):
        model = _rebuilt(model, model.record.architecture, towers)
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


def _load(name: str, compute: Compute) -> ComposedModel:
    return _composed(load_model(name, compute.device))


def _composed(model: torch.nn.Module) -> ComposedModel:
    if not isinstance(model, ComposedModel):
        raise InputError(f"{type(model).__name__} ranks rooms, and this recipe trains models of images")
    return model


def _rebuilt(model: BackboneModel, architecture: str, towers: Collection[str]) -> ComposedModel:
    """The same weights in a model of this architecture that owns these towers too."""
    record, tuned = model.record, model.backbone.tuned | set(towers)
    if (architecture, tuned) == (record.architecture, model.backbone.tuned):
        return model
    config = record.config if architecture == record.architecture else {"target_pad": model.backbone.target_pad}
    changed = replace(record, architecture=architecture, config={**config, "tuned": sorted(tuned)})
    rebuilt = _composed(build_model(changed, model.compute))
    rebuilt.load_state_dict(model.own_state(), strict=False)
    return rebuilt


def _tower(model: ComposedModel, name: str) -> list[torch.Tensor]:
    backbone = getattr(model, "backbone", None)
    return list(backbone.own.tower(name).values()) if backbone and backbone.own else []


def _freeze_towers(model: ComposedModel, keep: Collection[str]) -> None:
    _freeze([] if "image" in keep else image_weights(model))
    _freeze([] if "text" in keep else _tower(model, "text"))


def _freeze(tensors: Iterable[torch.Tensor]) -> None:
    for tensor in tensors:
        tensor.requires_grad_(False)
