"""A frozen image network with its preprocessing: what an index belongs to."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image
from torch import nn

from indexing.digests import digest_of
from indexing.images import load_image
from zoo.compute import Compute
from zoo.preprocess import Preprocess
from zoo.runtime import Runtime

# Raise it when the loader or the preprocessing changes what a file's pixels are.
PREPROCESSING_VERSION = 1
_PROBE_EMOJI = ("1F431", "1F457", "1F3DE", "1F697")


class ImageEncoder:
    """`load` gives the network (pixels to raw features) on first use; `weights` is its `weights_fingerprint`."""

    batch_size = 32

    def __init__(self, load: Callable[[], nn.Module], weights: str, preprocess: Preprocess, compute: Compute) -> None:
        self.preprocess, self._exact = preprocess, compute.exact
        # The device is no part of it: runtimes that agree to cosine 0.99 share an index.
        self.fingerprint = digest_of(weights, asdict(preprocess), PREPROCESSING_VERSION, compute.exact)
        self._runtime = Runtime(load, self.fingerprint, self._probe, compute)

    def read(self, path: Path | Image.Image) -> np.ndarray:
        # A reduced decode must leave the real resize pixels to average: at half of this, cosines fall below 0.99.
        return self.preprocess(load_image(path, None if self._exact else 3 * self.preprocess.size))

    def encode(self, batch: np.ndarray) -> np.ndarray:
        features = self._runtime(batch)
        return features if self._exact and features.ndim == 2 else features.astype(np.float16)

    def _probe(self) -> list[np.ndarray]:
        from indexing.openmoji import picture

        return [np.stack([self.read(picture(f"{code}.png")) for code in _PROBE_EMOJI])]
