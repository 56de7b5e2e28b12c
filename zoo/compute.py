"""Where a model runs, and how precisely."""

from dataclasses import dataclass

import torch

from indexing.errors import InputError, first_line


@dataclass(frozen=True)
class Compute:
    device: str = "cpu"
    exact: bool = False  # full precision in PyTorch, in place of the fast runtime

    @staticmethod
    def choose(device: str | None = None, exact: bool = False) -> "Compute":
        """CUDA where there is one, unless `device` says otherwise."""
        if device is None:
            return Compute("cuda" if torch.cuda.is_available() else "cpu", exact)
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:  # a build without CUDA asserts
            raise InputError(f"cannot use the device {device!r}: {first_line(error)[:160]}") from error
        return Compute(device, exact)
