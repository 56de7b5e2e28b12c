"""A pretrained dual encoder that never changes, shared by every model built on it.

Once its runtimes are cached it answers without loading the PyTorch network at all.
"""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property

import numpy as np

from indexing.cache import cache_dir, cached_json
from indexing.digests import digest, digest_of
from indexing.index import stored_features
from indexing.remembered import Remembered
from indexing.sealed import sealed_file
from zoo.backbones.dual_encoder import DualEncoder, Tokenizer
from zoo.backbones.source import find_source
from zoo.compute import Compute
from zoo.image_encoder import ImageEncoder
from zoo.preprocess import Preprocess
from zoo.runtime import Call, Runtime, weights_fingerprint

_RECENT_TEXTS = 2048
_TEXT_BATCH = 96
_PROBE_TEXTS = ("a cat", "is dark blue with long sleeves instead of white", "two dogs run on a beach at night", "")
_loading = threading.RLock()


@dataclass(frozen=True)
class Facts:
    """What is needed of a network before, or without, running it."""

    width: int
    token_width: int
    logit_scale: float
    preprocess: Preprocess
    image_weights: str
    text_weights: str

    @staticmethod
    def of(network: DualEncoder) -> "Facts":
        image, text = (weights_fingerprint(network.tower(name).values(), network.variant) for name in ("image", "text"))
        scale = float(network.model.logit_scale.detach().exp())
        return Facts(network.width, network.token_table.embedding_dim, scale, network.preprocess, image, text)


class Pretrained:
    def __init__(self, name: str, compute: Compute) -> None:
        self.source, self.compute = find_source(name), compute
        self._network: DualEncoder | None = None
        kept = cached_json(
            cache_dir("backbones") / f"{digest_of(self.source.identity)}.json", lambda: asdict(Facts.of(self.network))
        )
        self.facts = Facts(**kept | {"preprocess": Preprocess(**kept["preprocess"])})
        self._text_key = digest_of(self.facts.text_weights, compute.exact)
        self._image_encoders: dict[float | None, ImageEncoder] = {}
        self._texts = Remembered[str, np.ndarray](_RECENT_TEXTS)

    @property
    def network(self) -> DualEncoder:
        with _loading:
            if self._network is None:
                self._network = self.source.network().requires_grad_(False).eval().to(self.compute.device)
        return self._network

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self.source.tokenizer()

    def images(self, target_pad: float | None) -> ImageEncoder:
        preprocess = replace(self.facts.preprocess, target_pad=target_pad)
        encoder = ImageEncoder(
            lambda: Call(self.network, "image_features"), self.facts.image_weights, preprocess, self.compute
        )
        return self._image_encoders.setdefault(target_pad, encoder)

    def embed(self, ids: np.ndarray) -> np.ndarray:
        if self.compute.exact or self.compute.device != "cpu":
            return self.network.token_table.weight[ids].cpu().numpy()
        return self._token_table[ids].astype(np.float32)

    @cached_property
    def text_runtime(self) -> Runtime:
        """From token embeddings and read positions to features."""

        def probe() -> list[np.ndarray]:
            ids, ends = self.tokenizer(_PROBE_TEXTS)
            return [self.embed(ids), ends]

        free_axes = 2 if self.tokenizer.causal else 1
        return Runtime(lambda: Call(self.network, "text_features"), self._text_key, probe, self.compute, free_axes)

    def text_features(self, texts: Sequence[str]) -> np.ndarray:
        return np.stack(self._texts.get(texts, lambda new: self._encode(np.array(new, object))), dtype=np.float32)

    def prepare_texts(self, texts: Sequence[str]) -> None:
        """Encode a data set's texts once and for all, through the store."""
        if new := sorted(set(texts) - self._texts.pinned.keys(), key=lambda text: (len(text), text)):
            keys = [digest(text.encode(errors="replace")) for text in new]
            features, _ = stored_features(
                self._text_key,
                keys,
                lambda row: np.array(new[row], object),
                self._encode,
                batch_size=_TEXT_BATCH,
                label="Encoding texts",
            )
            self._texts.pinned.update(zip(new, features, strict=True))

    def _encode(self, texts: np.ndarray) -> np.ndarray:
        batches = (self.tokenizer(texts[at : at + _TEXT_BATCH].tolist()) for at in range(0, len(texts), _TEXT_BATCH))
        features = np.concatenate([self.text_runtime(self.embed(ids), ends) for ids, ends in batches])
        return features if self.compute.exact else features.astype(np.float16)

    @cached_property
    def _token_table(self) -> np.ndarray:
        """Memory-mapped, since a query reads a few of SigLIP 2's 256,000 rows."""
        path = cache_dir("backbones") / f"{self.facts.text_weights}.tokens.npy"
        sealed_file(path, lambda scratch: np.save(scratch, self.network.token_table.weight.half().numpy()))
        return np.load(path, mmap_mode="r")


_shared = cache(Pretrained)


def pretrained(name: str, compute: Compute) -> Pretrained:
    with _loading:  # two threads must not each load a copy
        return _shared(name, compute)
