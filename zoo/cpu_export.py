"""Exports a PyTorch network to OpenVINO with int8 weights, checks it on this processor and caches the verdict."""

import copy
import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import nn

from indexing.cache import atomic_path, cache_dir, cached_json
from indexing.digests import digest_of, file_digests
from indexing.errors import first_line
from indexing.progress import notice
from zoo.runtime import EXPORTING, Arrays, Infer, Runtime

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # the import itself would send analytics
import openvino as ov
import openvino.opset13 as ops
import openvino.passes
from openvino.tools.ovc.logger import get_logger_state, restore_logger_state

FORMAT = 1
# Above the 0.99 that an index promises, since the probe is only a few inputs.
MIN_COSINE = 0.993
# A smaller network does not repay an export. Its size decides, since its time would vary with the machine's load.
MIN_WEIGHTS = 2_000_000
_MIN_BATCH_FOR_STREAMS = 4
_ROWS_PER_REQUEST = 192  # tokens that keep one core's matrix products efficient
# Fastest first. Activations are quantised at run time, in groups; 0 leaves them in fp32.
_GROUP_SIZES = (64, 32, 0)


def exported(runtime: Runtime) -> Infer | None:
    """The fast runtime, or None where it fails, strays or is no faster than PyTorch."""
    machine = ov.__version__, torch.__version__, _core().get_property("CPU", "FULL_DEVICE_NAME")
    folder = cache_dir("runtimes", digest_of(FORMAT, runtime.fingerprint, *machine))
    with FileLock(folder / "lock"):
        verdict = cached_json(folder / "verdict.json", lambda: _export(runtime, folder))
        if verdict["usable"] and verdict["files"] != _file_digests(folder):
            (folder / "verdict.json").unlink()
            verdict = cached_json(folder / "verdict.json", lambda: _export(runtime, folder))
    return _Compiled(folder / "model.xml", verdict["group_size"]) if verdict["usable"] else None


@cache
def _core() -> ov.Core:
    return ov.Core()


def _file_digests(folder: Path) -> list[str]:
    return [str(found) for found in file_digests([folder / "model.xml", folder / "model.bin"], str(folder))]


def _export(runtime: Runtime, folder: Path) -> dict[str, object]:
    if _weight_count(runtime.load()) < MIN_WEIGHTS:
        return {"usable": False}
    notice("Preparing a fast runtime for this processor (once)")
    probe = runtime.probe()
    expected = runtime.in_pytorch(probe)
    try:
        group_size = _write_and_check(runtime, folder, probe, expected)
        return {"usable": True, "group_size": group_size, "files": _file_digests(folder)}
    except OSError:  # a full disk says nothing about the processor, so no verdict is kept
        raise
    except Exception as error:  # whatever the exporter cannot handle still runs in PyTorch
        notice(f"Using PyTorch in place of the fast runtime: {first_line(error)}")
    (folder / "model.bin").unlink(missing_ok=True)  # only now is it unmapped, as Windows requires
    return {"usable": False}


def _write_and_check(runtime: Runtime, folder: Path, probe: Arrays, expected: np.ndarray) -> int:
    """The fastest group size that is accurate enough."""
    seconds = _seconds(runtime.in_pytorch, probe)
    with EXPORTING:  # not over the timings, which a query in PyTorch would disturb
        model = _convert(runtime, probe)
        _quantise_weights(model)
    with atomic_path(folder / "model.xml") as scratch:
        ov.save_model(model, scratch, compress_to_fp16=False)
        scratch.with_suffix(".bin").replace(folder / "model.bin")
    candidates = (_Compiled(folder / "model.xml", group_size) for group_size in _GROUP_SIZES)
    infer = next((one for one in candidates if _lowest_cosine(one(probe), expected) >= MIN_COSINE), None)
    if infer is None:
        raise RuntimeError("it was less accurate")
    if _seconds(infer, probe) >= seconds:
        raise RuntimeError("it is no faster on this processor")
    return infer.group_size


def _weight_count(network: nn.Module) -> int:
    """Without embedding tables, which cost no arithmetic."""
    layers = (layer for layer in network.modules() if not isinstance(layer, nn.Embedding))
    return sum(weight.numel() for layer in layers for weight in layer.parameters(recurse=False))


def _convert(runtime: Runtime, probe: Arrays) -> ov.Model:
    """Pictures go through one at a time, so all their shapes are fixed, which OpenVINO runs faster."""
    free_axes = 0 if probe[0].ndim == 4 else runtime.free_axes
    examples = tuple(torch.from_numpy(array[: 2 if free_axes else 1]) for array in probe)
    shapes = torch.export.ShapesCollection()
    for one in examples:
        shapes[one] = dict.fromkeys(range(min(free_axes, one.ndim)), torch.export.Dim.AUTO)
    with _logging_kept(), warnings.catch_warnings(action="ignore"), torch.no_grad():
        model = ov.convert_model(torch.export.export(_twin(runtime.load()), examples, dynamic_shapes=shapes))
    sizes = ([-1 if axis < free_axes else n for axis, n in enumerate(one.shape)] for one in examples)
    model.reshape(dict(enumerate(map(ov.PartialShape, sizes))))
    passes = ov.passes.Manager()
    passes.register_pass(ov.passes.ConstantFolding())  # turns the slices of a packed attention weight into constants
    passes.run_passes(model)
    return model


def _twin(network: nn.Module) -> nn.Module:
    """New modules on the same tensors. Exporting swaps a module's weights for fakes, while other threads may use it."""
    twin = copy.copy(network)
    twin._parameters, twin._buffers = dict(network._parameters), dict(network._buffers)
    twin._modules = {name: None if child is None else _twin(child) for name, child in network._modules.items()}
    return twin


@contextmanager
def _logging_kept() -> Iterator[None]:
    """The converter quietens the root logger, and leaves it so if it fails."""
    state = get_logger_state()
    try:
        yield
    finally:
        restore_logger_state(state)


def _quantise_weights(model: ov.Model) -> None:
    """Replace each linear layer's weight by int8 values and a scale per row: the pattern OpenVINO runs in int8."""
    for node in model.get_ordered_ops():
        if node.get_type_name() != "MatMul" or not node.get_attributes()["transpose_b"]:
            continue
        source = node.input_value(1).get_node()
        if source.get_type_name() == "Constant" and (weight := source.get_data()).ndim == 2:
            scale = np.maximum(np.abs(weight).max(axis=1, keepdims=True) / 127, np.float32(1e-12))
            integers = ops.convert(ops.constant(np.rint(weight / scale).astype(np.int8)), "f32")
            node.input(1).replace_source_output(ops.multiply(integers, ops.constant(scale)).output(0))


def _lowest_cosine(found: np.ndarray, expected: np.ndarray) -> float:
    norms = np.linalg.norm(found, axis=-1) * np.linalg.norm(expected, axis=-1)
    return float(((found * expected).sum(axis=-1) / norms).min())


def _seconds(infer: Infer, probe: Arrays) -> float:
    """Processor time, which other programs disturb less than they do the clock."""
    start = time.process_time()
    infer(probe)
    return time.process_time() - start


class _Compiled:
    """One query gets every core; a batch gets a stream a core, which wastes none on waiting for the others."""

    def __init__(self, path: Path, group_size: int) -> None:
        self._path, self.group_size = path, group_size
        self._queues: dict[int, ov.AsyncInferQueue] = {}

    def __call__(self, inputs: Arrays) -> np.ndarray:
        count = len(inputs[0])
        streams = torch.get_num_threads() if count >= _MIN_BATCH_FOR_STREAMS else 1
        step = max(1, _ROWS_PER_REQUEST // inputs[0].shape[1]) if inputs[0].ndim == 3 else 1
        outputs: dict[int, np.ndarray] = {}
        queue = self._queue(streams)
        queue.set_callback(lambda request, start: outputs.update({start: request.get_output_tensor(0).data.copy()}))
        for start in range(0, count, step):
            queue.start_async([array[start : start + step] for array in inputs], start)
        queue.wait_all()
        return np.concatenate([outputs[start] for start in range(0, count, step)])

    def _queue(self, streams: int) -> ov.AsyncInferQueue:
        if streams not in self._queues:
            settings = {
                "NUM_STREAMS": streams,
                "INFERENCE_NUM_THREADS": torch.get_num_threads(),
                "ENABLE_CPU_PINNING": False,  # two processes would pin themselves to the same cores
                "INFERENCE_PRECISION_HINT": "f32",  # bf16, the default where there is one, falls to cosine 0.97
                "DYNAMIC_QUANTIZATION_GROUP_SIZE": self.group_size,
            }
            model = _core().compile_model(_core().read_model(self._path), "CPU", settings)
            self._queues[streams] = ov.AsyncInferQueue(model, streams)
        return self._queues[streams]
