"""Runs a frozen network as fast as the machine allows while keeping its answers."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from indexing.digests import digest, digest_of
from zoo.compute import Compute

Arrays = Sequence[np.ndarray]
Infer = Callable[[Arrays], np.ndarray]

EXPORTING = threading.Lock()  # held for the many seconds that a first start spends on each fast runtime


def weights_fingerprint(tensors: Iterable[torch.Tensor], *settings: object) -> str:
    """A digest of values alone: libraries rename and reorder keys between releases."""
    floats = (tensor.detach().float().cpu().contiguous() for tensor in tensors if tensor.is_floating_point())
    return digest_of(sorted(digest(tensor.numpy().data) for tensor in floats), *settings)


class Call(nn.Module):
    """One method of a network as a module of its own, which can be exported."""

    def __init__(self, network: nn.Module, method: str) -> None:
        super().__init__()
        self.network, self.method = network, method
        self.training = network.training

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return getattr(self.network, self.method)(*inputs)


@dataclass
class Runtime:
    """Arrays in, float32 out. On a CPU it uses a cached int8 export, if that proved both right and faster."""

    load: Callable[[], nn.Module]  # called only when PyTorch is needed; gives the network in eval mode on its device
    fingerprint: str
    probe: Callable[[], Arrays]  # a batch of typical inputs on which an export is checked
    compute: Compute
    free_axes: int = 1  # leading axes whose length may vary: the batch, and perhaps the sequence

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._infer: Infer | None = None

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """A single query does not wait for another thread's export: PyTorch answers it meanwhile."""
        while not (self._infer is None and len(inputs[0]) == 1 and EXPORTING.locked()):
            if self._lock.acquire(timeout=0.2):
                try:
                    self._infer = self._infer or self._fastest()
                    return self._infer(inputs)
                finally:
                    self._lock.release()
        return self.in_pytorch(inputs)

    def _fastest(self) -> Infer:
        if self.compute.device != "cpu" or self.compute.exact:
            return self.in_pytorch
        from zoo.cpu_export import exported

        return exported(self) or self.in_pytorch

    def in_pytorch(self, inputs: Arrays) -> np.ndarray:
        half = self.compute.device.startswith("cuda") and not self.compute.exact
        network = self.load()
        with torch.no_grad(), torch.autocast("cuda" if half else "cpu", enabled=half):
            output = network(*(torch.tensor(array, device=self.compute.device) for array in inputs))
        return output.float().cpu().numpy()
