"""PyTorch's `meta` device stands in for a GPU: a tensor left behind on the CPU is an error on both."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from indexing.gallery import gallery_of_files
from training.spn.image_tasks import ImageTask, SprcTask
from training.spn.tasks import BankTask, Triplets
from training.task import Batch
from zoo.compute import Compute
from zoo.model import build_model
from zoo.records import ModelRecord

aten = torch.ops.aten
MAY_MIX = (aten.index.Tensor, aten.index_put.default, aten.index_put_.default, aten.copy_.default)


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        if operation is aten._local_scalar_dense.default and arguments[0].is_meta:
            return False  # transformers asks whether a mask is all ones
        if operation is aten._to_copy.default and arguments[0].is_meta and str(options.get("device")) == "cpu":
            return torch.zeros(arguments[0].shape, dtype=arguments[0].dtype)
        devices = {leaf.device for leaf in tree_leaves((arguments, options)) if torch.is_tensor(leaf) and leaf.ndim}
        assert len(devices) < 2 or operation in MAY_MIX, operation
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("family", ["clip4cir", "combiner", "tgcir", "blip4cir", "sprc"])
def test_both_stages_keep_every_tensor_on_the_device(family, backbones, pictures, monkeypatch):
    record = ModelRecord("tiny", family, backbone=backbones[family], config={"tuned": ["image", "text"]})
    model = build_model(record, Compute()).eval()
    paths = sorted(pictures.iterdir())
    pixels = np.stack([model.gallery_encoder.read(path) for path in paths])
    features, references = model.gallery_encoder.encode(pixels), model.reference_encoder.encode(pixels)
    triplets = Triplets(np.arange(4), np.arange(4, 8), [["is red"], ["make it blue and not green " * 2]] * 2)
    pool, kind = gallery_of_files("pool", list(map(str, paths)), paths), SprcTask if family == "sprc" else ImageTask
    first = kind(model, triplets, pool, 4, tau=0.1, negative_type=15).to("meta")
    for module in model.modules():
        if hasattr(module, "compute"):
            module.compute = Compute("meta")
    second = BankTask(model, triplets, features, references, tau=0.1, negatives=3)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # it knows no `meta`
    with OneDevice():
        for task in (first, second):
            loss = task(Batch(np.arange(4), np.zeros(4)))
            loss.backward()
            assert loss.is_meta
        assert model.from_texts(["red"]).is_meta
