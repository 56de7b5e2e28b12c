"""What the zoo needs of a CLIP-like network, whichever library implements it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from indexing.errors import InputError
from zoo.preprocess import Preprocess

_PROBE_TEXTS = ["a cat", "two dogs run on a beach at night"]


@dataclass(frozen=True)
class Tokenizer:
    """Splits text without special tokens, so that a pseudo-word can be placed by position."""

    split: Callable[[str], list[int]]
    start: tuple[int, ...]  # what precedes the text: one token for CLIP, none for SigLIP
    end: int
    pad: int
    length: int
    causal: bool  # CLIP, like any tower that masks its padding, can do without it; SigLIP reads its last position
    reads_end: bool = False  # MobileCLIP sees its padding, as SigLIP does, yet reads its end token

    @property
    def room(self) -> int:
        """How many tokens of text fit."""
        return self.length - len(self.start) - 1

    def frame(self, rows: Sequence[Sequence[int]], trim: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Cut, delimit and pad split texts. Gives their ids and the position that each is read at."""
        framed = [[*self.start, *row[: self.room], self.end] for row in rows]
        length = max(map(len, framed)) if self.causal and trim else self.length
        ids = np.array([row + [self.pad] * (length - len(row)) for row in framed], np.int64)
        at_end = self.causal or self.reads_end
        return ids, np.array([len(row) - 1 if at_end else length - 1 for row in framed], np.int64)

    def __call__(self, texts: Sequence[str], trim: bool = True) -> tuple[np.ndarray, np.ndarray]:
        return self.frame([self.split(text) for text in texts], trim)


def wrapped_tokenizer(native: Any, clean: Callable[[str], str] = str, **framing: Any) -> Tokenizer:
    """From one of transformers' tokenizers."""
    if not (specials := native("").input_ids) or native.pad_token_id is None:
        raise InputError(f"the tokenizer of {native.name_or_path} has no end or padding token")
    return Tokenizer(
        lambda text: native(clean(text), add_special_tokens=False, split_special_tokens=True).input_ids,
        tuple(specials[:-1]),
        specials[-1],
        native.pad_token_id,
        **framing,
    )


class DualEncoder(nn.Module, ABC):
    """Wraps the library's own model, kept as `model` under its own key names. Features are raw, not normalised."""

    model: Any
    preprocess: Preprocess
    width: int
    image_prefixes: tuple[str, ...]  # the keys of `model` that make up the image tower
    variant: str  # what changes the outputs without changing the weights, such as the activation

    @property
    @abstractmethod
    def token_table(self) -> nn.Embedding: ...

    @abstractmethod
    def image_features(self, pixels: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def image_states(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The features, and the last block's states [batch, positions, any width]."""

    @abstractmethod
    def text_states(
        self, embeddings: torch.Tensor, positions: torch.Tensor | None = None, mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        """[batch, length, token width] after the final norm, from token embeddings without positions.

        Texts packed into one sequence bring their `positions` and an additive `mask` [batch, length, length].
        """

    @abstractmethod
    def project_text(self, states: torch.Tensor) -> torch.Tensor: ...

    def text_features(self, embeddings: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        states = self.text_states(embeddings)
        return self.project_text(states.gather(1, ends[:, None, None].expand(-1, 1, states.shape[2]))[:, 0])

    def tower(self, name: str) -> dict[str, torch.Tensor]:
        """The tensors of the `image` or the `text` tower, by their keys in `model`."""
        tensors = self.model.state_dict(keep_vars=True)
        return {
            key: value for key, value in tensors.items() if key.startswith(self.image_prefixes) == (name == "image")
        }


@torch.no_grad()
def check_text(
    network: DualEncoder, tokenizer: Tokenizer, library: Callable[[list[str]], torch.Tensor], name: object
) -> None:
    """There are many variants, and one that is run wrongly gives plausible vectors and no error."""
    ids, ends = map(torch.from_numpy, tokenizer(_PROBE_TEXTS))
    found = network.eval().text_features(network.token_table.weight[ids], ends)
    if not torch.allclose(found, library(_PROBE_TEXTS), rtol=1e-3, atol=1e-3):
        raise InputError(f"the text tower of {name} pads or pools in a way that is not supported")
