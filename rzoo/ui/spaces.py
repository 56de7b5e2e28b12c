"""Running as a Hugging Face Space, on a CPU or on ZeroGPU.

On ZeroGPU a GPU exists only inside a `spaces.GPU` function, which runs in a forked process and spends the visitor's
quota. So the demo itself stays on the CPU, and only a large model's network calls go through that function.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from indexing.digests import digest
from indexing.errors import InputError, first_line
from zoo.records import DEFAULT_BACKBONE, ModelRecord
from zoo.registry import find_record, kind_of

if TYPE_CHECKING:
    from zoo.model import ZooModel

GPU = "cuda"
# A call is refused if the visitor has less quota left than it asks for, and shorter ones queue better.
QUERY_SECONDS, LOADING_SECONDS = 10, 40
_IMAGES_A_CALL = 256
_RECENT_QUERIES = 64
_on_the_gpu: dict[str, "ZooModel"] = {}  # by weights; what a forked process adds lasts as long as that process
_launched = threading.Event()


@dataclass(frozen=True)
class _Call:
    """One method of a model with its arguments. Calls with equal contents are equal."""

    content: str
    record: ModelRecord = field(compare=False)
    method: str = field(compare=False)
    arguments: list[Any] = field(compare=False)
    options: dict[str, Any] = field(compare=False)

    @property
    def is_query(self) -> bool:
        return len(self.arguments[0]) == 1


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def serve() -> None:
    """Start the demo that the RZOO_* variables describe."""
    if on_zero_gpu():
        # By default the platform deletes the downloads behind weights that it has packed. The CPU still reads them.
        os.environ["ZEROGPU_MMAP_AUTOPRUNE_PATTERN"] = os.devnull
        _gpu_function()  # before anything starts CUDA, and before launch: a Space without one is stopped
    from rzoo.ui.app import launch
    from rzoo.ui.settings import DemoSettings

    try:
        # There torch.cuda.is_available() is patched to say yes, so the default device would be wrong.
        settings = DemoSettings.from_environment(device="cpu" if on_zero_gpu() else None)
        for record in map(find_record, settings.models if on_zero_gpu() else ()):
            if needs_gpu(record):
                _gpu_copy(record)  # loaded at start-up, it is packed by the platform and costs no quota to load
        demo = launch(settings, block=False)
    except (InputError, OSError) as error:
        sys.exit(f"rzoo: {first_line(error)}")
    _launched.set()
    demo.block_thread()


def needs_gpu(record: ModelRecord) -> bool:
    """Heads on the frozen default backbone, which all bundled models are, answer quickly on a CPU."""
    small = record.shelf != "authors" and record.backbone in (None, DEFAULT_BACKBONE) and not record.config.get("tuned")
    return kind_of(record) == "images" and not small


def load_for_demo(record: ModelRecord, device: str | None) -> Any:
    """`load_model`. On ZeroGPU a large model keeps tokenising and preprocessing here, and computes on the GPU."""
    from zoo.model import load_model

    model: Any = load_model(record, device)
    if on_zero_gpu() and needs_gpu(record):
        model.warm_up = lambda: None  # it would spend quota on a process that does not last
        for method in ("compose", "from_images", "from_texts"):
            setattr(model, method, partial(_call_on_gpu, record, method))
        for name in ("reference_encoder", "gallery_encoder"):
            encoder = getattr(model, name)
            encoder.encode, encoder.batch_size = partial(_call_on_gpu, record, f"{name}.encode"), _IMAGES_A_CALL
    return model


def _call_on_gpu(record: ModelRecord, method: str, *arguments: Any, **options: Any) -> Any:
    import torch

    # As arrays: between processes PyTorch would send a tensor as a handle to shared memory.
    plain = [argument.numpy() if isinstance(argument, torch.Tensor) else argument for argument in arguments]
    call = _Call(digest(pickle.dumps((_key(record), method, plain, options))), record, method, plain, options)
    # The page repeats a query when a filter changes, and every few seconds while a gallery is being indexed.
    result = _send_once(call) if call.is_query else _send(call)
    return result if method.endswith(".encode") else torch.tensor(result)


def _send(call: _Call) -> Any:
    _launched.wait()  # until then the platform is packing the weights that the fork will need
    try:
        result = _gpu_function()(call)
    except Exception as error:  # no quota left, or no GPU free; the class depends on the platform's release of `spaces`
        raise InputError(f"{call.record.name} needs a GPU, unlike the bundled models. {first_line(error)}") from error
    if isinstance(result, InputError):
        raise result
    return result


_send_once = lru_cache(_RECENT_QUERIES)(_send)


@cache
def _gpu_function() -> Callable[[_Call], Any]:
    import spaces

    def seconds(call: _Call) -> int:
        return QUERY_SECONDS if call.is_query and _key(call.record) in _on_the_gpu else LOADING_SECONDS

    return spaces.GPU(duration=seconds)(_compute)


def _compute(call: _Call) -> Any:
    """Runs in the forked process, from which a raised error would arrive without its message."""
    import numpy as np
    import torch

    try:
        function = attrgetter(call.method)(_gpu_copy(call.record))
        if call.method.endswith(".encode"):
            return function(*call.arguments)
        moved = [torch.tensor(one, device=GPU) if isinstance(one, np.ndarray) else one for one in call.arguments]
        with torch.no_grad():
            return function(*moved, **call.options).float().cpu().numpy()
    except InputError as error:
        return error


def _gpu_copy(record: ModelRecord) -> "ZooModel":
    from zoo.composed import BackboneModel
    from zoo.retriever import load_image_model

    if (key := _key(record)) not in _on_the_gpu:
        model = load_image_model(record, GPU)
        # These are made on first use, which must not fall to every forked process.
        lazy = ("backbone.network", "backbone.tokenizer") if isinstance(model, BackboneModel) else ()
        attrgetter("gallery_encoder", "reference_encoder", *lazy)(model)
        _on_the_gpu[key] = model
    return _on_the_gpu[key]


def _key(record: ModelRecord) -> str:
    return record.weights or record.name
