"""The frozen text encoder, a BERT: from a text to the set of its last layer's token features."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from indexing.digests import digest, digest_of
from indexing.errors import InputError
from indexing.hub import HubAddress, download
from indexing.index import stored_features
from indexing.remembered import Remembered
from indexing.tables import read_json
from zoo.backbones.files import folder_identity
from zoo.compute import Compute
from zoo.runtime import Runtime

MAX_TOKENS = 500
_PADDED_LENGTHS = (6, 8, 10, 12, 16, 20, 28, 40, 64, 128, 256, MAX_TOKENS)  # the store holds arrays of one shape
_TOKENS_PER_BATCH = 4096
_RECENT_TEXTS = 1024
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_PROBE = ["there is a brown table next to the window, with a lamp on it.", "a bed", "two black office chairs"] * 16


class _Hidden(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        ids, mask = tokens[..., 0], tokens[..., 1].float()
        # A ready-made additive mask keeps shape-dependent branches out of the exported graph.
        hidden = self.network(input_ids=ids, attention_mask=(mask[:, None, None] - 1) * 1e4).last_hidden_state
        return (hidden * mask[..., None]).flatten(1)


class TextEncoder:
    def __init__(self, name: str, compute: Compute) -> None:
        local = Path(name).expanduser()
        self.folder = local if local.is_dir() else download(HubAddress.parse(f"hf://{name}"), _FILES)
        if missing := [file for file in _FILES if not (self.folder / file).exists()]:
            raise InputError(f"the text encoder {name} has no {missing[0]}")
        self.compute, self.width = compute, read_json(self.folder / "config.json")["hidden_size"]
        self.tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.fingerprint = digest_of("token features", folder_identity(self.folder), compute.exact)
        self.runtime = Runtime(
            lambda: self.network, self.fingerprint, lambda: [_padded(self._ids(_PROBE))], compute, free_axes=2
        )
        self._texts = Remembered[str, np.ndarray](_RECENT_TEXTS)

    @cached_property
    def network(self) -> nn.Module:
        from transformers import AutoModel

        network = AutoModel.from_pretrained(self.folder, attn_implementation="eager")
        return _Hidden(network).requires_grad_(False).eval().to(self.compute.device)

    def tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """(tokens, width) for each text."""
        return self._texts.get(texts, lambda new: self._by_length(new, self._encode_now))

    def prepare(self, texts: Iterable[str]) -> None:
        """Encode a data set's texts once and for all, through the store."""
        new = sorted({text for text in texts if text not in self._texts.pinned})
        self._texts.pinned.update(zip(new, self._by_length(new, self._encode_stored), strict=True))

    def _by_length(self, texts: list[str], encode: Callable[[list[list[int]], int], np.ndarray]) -> list[np.ndarray]:
        rows, groups = self._ids(texts), defaultdict(list)
        for number, ids in enumerate(rows):
            groups[next(length for length in _PADDED_LENGTHS if length >= len(ids))].append(number)
        found: dict[int, np.ndarray] = {}
        for length, group in groups.items():
            found.update(zip(group, encode([rows[number] for number in group], length), strict=True))
        return [found[number][: len(ids)] for number, ids in enumerate(rows)]

    def _encode_now(self, rows: list[list[int]], length: int) -> np.ndarray:
        padded, size = _padded(rows), _TOKENS_PER_BATCH // length
        return np.concatenate([self._run(padded[at : at + size]) for at in range(0, len(rows), size)])

    def _encode_stored(self, rows: list[list[int]], length: int) -> np.ndarray:
        padded = _padded(rows, length)
        features, _ = stored_features(
            digest_of(self.fingerprint, length),
            [digest(row.tobytes()) for row in padded],
            padded.__getitem__,
            self._run,
            batch_size=_TOKENS_PER_BATCH // length,
            label=f"Encoding texts of up to {length} tokens",
        )
        return features

    def _run(self, tokens: np.ndarray) -> np.ndarray:
        return self.runtime(tokens).reshape(*tokens.shape[:2], self.width).astype(np.float16)

    def _ids(self, texts: list[str]) -> list[list[int]]:
        return [row.ids for row in self.tokenizer.encode_batch([t.encode(errors="replace").decode() for t in texts])]


def _padded(rows: list[list[int]], length: int = 0) -> np.ndarray:
    """(texts, length, 2): each token's id, and 1 unless it is padding."""
    mask = np.arange(length or max(map(len, rows))) < np.array([len(row) for row in rows])[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return np.stack([ids, mask], axis=-1)


text_encoder = cache(TextEncoder)
