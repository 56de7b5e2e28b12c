"""A text tower that only its own library can run, made to take token embeddings as CLIP's and SigLIP's do.

The library gets stand-in ids that end and pad as the real ones do, and the real embeddings replace its look-up.
"""

from abc import abstractmethod
from contextvars import ContextVar

import torch
from torch import nn

from indexing.errors import InputError
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer

_given: ContextVar[torch.Tensor | None] = ContextVar("embeddings", default=None)  # a network is shared by threads


def _substitute(table: nn.Module, _: object, looked_up: torch.Tensor) -> torch.Tensor:
    return looked_up if (given := _given.get()) is None else given * getattr(table, "embed_scale", 1)


class OpaqueText(DualEncoder):
    def accept_embeddings(self, tokenizer: Tokenizer) -> None:
        self._word, self._end, self._pad = tokenizer.split("a")[-1], tokenizer.end, tokenizer.pad
        self.token_table.register_forward_hook(_substitute)

    @abstractmethod
    def run_library(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Raw features. The mask is false on padding."""

    def text_features(self, embeddings: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        past_end = torch.arange(embeddings.shape[1], device=ends.device) - ends[:, None]
        ids = torch.where(past_end < 0, self._word, torch.where(past_end == 0, self._end, self._pad))
        earlier = _given.set(embeddings)
        try:
            return self.run_library(ids, past_end <= 0)
        finally:
            _given.reset(earlier)

    def text_states(
        self, embeddings: torch.Tensor, positions: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        raise _needs_inner_states()

    def project_text(self, states: torch.Tensor) -> torch.Tensor:
        raise _needs_inner_states()


def _needs_inner_states() -> InputError:
    return InputError("this method reads inside the text tower, so its backbone must have CLIP's or SigLIP's")
