"""Running as a Hugging Face Space, on a CPU or on ZeroGPU.

On ZeroGPU a GPU exists only inside a `spaces.GPU` function, which runs in a forked process and spends the visitor's
quota. So the demo itself stays on the CPU, and only a large model's network calls go through that function.
"""

import os
import sys
from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from indexing.errors import InputError, first_line
from zoo.records import DEFAULT_BACKBONE, ModelRecord
from zoo.registry import find_record, kind_of

if TYPE_CHECKING:
    from zoo.model import ZooModel

GPU = "cuda"
GPU_SECONDS = 30  # enough to load a model; a call is refused if the visitor has less quota left
_IMAGES_A_CALL = 256
_on_the_gpu: dict[str, "ZooModel"] = {}  # by weights; what a forked process adds lasts as long as that process


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def serve() -> None:
    """Start the demo that the RZOO_* variables describe."""
    if on_zero_gpu():
        _gpu_function()  # before anything starts CUDA, and before launch: a Space without one is stopped
    from rzoo.ui.app import launch
    from rzoo.ui.settings import DemoSettings

    try:
        # There torch.cuda.is_available() is patched to say yes, so the default device would be wrong.
        settings = DemoSettings.from_environment(device="cpu" if on_zero_gpu() else None)
        for record in map(find_record, settings.models if on_zero_gpu() else ()):
            if needs_gpu(record):
                _gpu_copy(record)  # loaded at start-up, it is packed by the platform and costs no quota to load
        launch(settings)
    except InputError as error:
        sys.exit(f"rzoo: {first_line(error)}")


def needs_gpu(record: ModelRecord) -> bool:
    """Heads on the frozen default backbone, which all bundled models are, answer quickly on a CPU."""
    small = record.shelf != "authors" and record.backbone in (None, DEFAULT_BACKBONE) and not record.config.get("tuned")
    return kind_of(record) == "images" and not small


def load_for_demo(record: ModelRecord, device: str | None) -> Any:
    """`load_model`. On ZeroGPU a large model keeps tokenising and preprocessing here, and computes on the GPU."""
    from zoo.model import load_model

    model: Any = load_model(record, device)
    if on_zero_gpu() and needs_gpu(record):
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
    result = _gpu_function()(record, method, plain, options)
    if isinstance(result, InputError):
        raise result
    return result if method.endswith(".encode") else torch.from_numpy(result)


@cache
def _gpu_function() -> Callable[..., Any]:
    import spaces

    return spaces.GPU(duration=GPU_SECONDS)(_compute)


def _compute(record: ModelRecord, method: str, arguments: list[Any], options: dict[str, Any]) -> Any:
    """Runs in the forked process, from which a raised error would arrive without its message."""
    import numpy as np
    import torch

    try:
        function = attrgetter(method)(_gpu_copy(record))
        if method.endswith(".encode"):
            return function(*arguments)
        moved = [torch.tensor(value, device=GPU) if isinstance(value, np.ndarray) else value for value in arguments]
        with torch.no_grad():
            return function(*moved, **options).float().cpu().numpy()
    except InputError as error:
        return error


def _gpu_copy(record: ModelRecord) -> "ZooModel":
    from zoo.model import load_model

    key = record.weights or record.name
    if key not in _on_the_gpu:
        _on_the_gpu[key] = load_model(record, GPU)
    return _on_the_gpu[key]
