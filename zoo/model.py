"""What every model in the zoo is, and how one is loaded."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn

from indexing.errors import InputError
from zoo.checkpoint import CONFIG, load_weights
from zoo.compute import Compute
from zoo.records import ModelRecord
from zoo.registry import find_record, locate_weights, method_of


class ZooModel(nn.Module):
    """A subclass builds its layers from the record alone; weights are loaded afterwards."""

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__()
        self.record, self.compute = record, compute

    def own_state(self) -> dict[str, torch.Tensor]:
        """What a checkpoint holds: everything but the weights that a submodule lists as `borrowed_keys()`."""
        modules = self.named_modules()
        borrowed = {f"{name}.{key}" for name, module in modules for key in getattr(module, "borrowed_keys", list)()}
        return {key: tensor for key, tensor in self.state_dict().items() if key not in borrowed}

    def load_own_state(self, state: Mapping[str, torch.Tensor], source: object) -> None:
        """Strictly: a missing, extra or misshapen tensor means the wrong file."""
        expected = self.own_state()
        misshapen = {key for key in expected.keys() & state.keys() if expected[key].shape != state[key].shape}
        faults = {"missing": expected.keys() - state.keys(), "unexpected": state.keys() - expected.keys()}
        for fault, keys in (faults | {"of another shape": misshapen}).items():
            if keys:
                raise InputError(
                    f"{source} does not fit {self.record.architecture}: {len(keys)} tensors {fault} ({min(keys)}...)"
                )
        self.load_state_dict(state, strict=False)


def build_model(record: ModelRecord, compute: Compute) -> ZooModel:
    """The record's network with fresh weights."""
    model_class = pkgutil.resolve_name(method_of(record).architectures[record.architecture])
    return model_class(record, compute).to(compute.device)


def load_model(model: str | Path | ModelRecord, device: str | None = None, exact: bool = False) -> ZooModel:
    """Load a zoo name, a checkpoint's path or an hf:// address, ready for inference."""
    record = model if isinstance(model, ModelRecord) else find_record(model)
    compute = Compute.choose(device, exact)
    path = locate_weights(record.weights) if record.weights else None
    if path and not (path / CONFIG).exists():
        from zoo.authors import load_authors_model

        return load_authors_model(record, path, compute).eval()
    loaded = build_model(record, compute)
    if path:
        load_weights(loaded, path)
    return loaded.eval()
