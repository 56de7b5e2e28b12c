"""The frozen text encoder, a BERT: from a text to the set of its last layer's token features."""

import threading
from collections import OrderedDict, defaultdict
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
from indexing.tables import read_json
from zoo.compute import Compute
from zoo.runtime import Runtime

MAX_TOKENS = 500
_PADDED_LENGTHS = (8, 12, 16, 20, 28, 40, 64, 128, 256, MAX_TOKENS)  # the store keeps arrays of one shape together
_TOKENS_PER_BATCH = 1024
_RECENT_TOKENS = 400_000
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class _Hidden(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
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
        weights = (self.folder / "model.safetensors").resolve()
        self.fingerprint = digest_of(str(weights), weights.stat().st_size, weights.stat().st_mtime_ns, compute.exact)
        probe = self._ids(["there is a brown table next to the window.", "a bed", "two black office chairs"])
        self.runtime = Runtime(lambda: self.network, self.fingerprint, lambda: _padded(probe), compute, free_axes=2)
        self._prepared: dict[str, np.ndarray] = {}
        self._recent: OrderedDict[str, np.ndarray] = OrderedDict()
        self._recent_tokens = 0
        self._lock = threading.Lock()

    @cached_property
    def network(self) -> nn.Module:
        from transformers import AutoModel

        network = AutoModel.from_pretrained(self.folder, attn_implementation="eager")
        return _Hidden(network).requires_grad_(False).eval().to(self.compute.device)

    def tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """(tokens, width) for each text. Recent ones are remembered in memory: visitors' words never reach the disk."""
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if text not in self._prepared and text not in self._recent]
            for text, features in self._by_length(new, self._encode_now):
                self._recent[text] = features.copy()
                self._recent_tokens += len(features)
            found = [self._prepared[text] if text in self._prepared else self._recent[text] for text in texts]
            while self._recent_tokens * self.width > _RECENT_TOKENS * 384:
                self._recent_tokens -= len(self._recent.popitem(last=False)[1])
        return found

    def prepare(self, texts: Iterable[str]) -> None:
        """Encode a data set's texts once and for all, through the store."""
        self._prepared.update(self._by_length(sorted(set(texts) - self._prepared.keys()), self._encode_stored))

    def _by_length(
        self, texts: list[str], encode: Callable[[list[list[int]], int], np.ndarray]
    ) -> list[tuple[str, np.ndarray]]:
        groups: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for text, ids in zip(texts, self._ids(texts), strict=True):
            groups[next(length for length in _PADDED_LENGTHS if length >= len(ids))].append((text, ids))
        return [
            (text, features[: len(ids)])
            for length, group in groups.items()
            for (text, ids), features in zip(group, encode([ids for _, ids in group], length), strict=True)
        ]

    def _encode_now(self, rows: list[list[int]], length: int) -> np.ndarray:
        size, longest = _TOKENS_PER_BATCH // length, max(map(len, rows))
        return np.concatenate([self._run(_padded(rows[at : at + size], longest)) for at in range(0, len(rows), size)])

    def _encode_stored(self, rows: list[list[int]], length: int) -> np.ndarray:
        features, _ = stored_features(
            digest_of(self.fingerprint, length),
            [digest(np.array(ids).tobytes()) for ids in rows],
            lambda row: np.array(row),
            lambda batch: self._run(_padded([rows[row] for row in batch], length)),
            batch_size=4 * _TOKENS_PER_BATCH // length,
            label=f"Encoding texts of up to {length} tokens",
        )
        return features

    def _run(self, inputs: list[np.ndarray]) -> np.ndarray:
        return self.runtime(*inputs).reshape(*inputs[0].shape, self.width).astype(np.float16)

    def _ids(self, texts: list[str]) -> list[list[int]]:
        return [row.ids for row in self.tokenizer.encode_batch([t.encode(errors="replace").decode() for t in texts])]


def _padded(rows: list[list[int]], length: int = 0) -> list[np.ndarray]:
    mask = np.arange(length or max(map(len, rows))) < np.array([len(row) for row in rows])[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return [ids, mask.astype(np.float32)]


text_encoder = cache(TextEncoder)
