"""An encoder without a network, for testing the index alone."""

import numpy as np

from indexing.images import load_image


class ToyEncoder:
    batch_size = 4

    def __init__(self, fingerprint="toy", fail_after=None):
        self.fingerprint, self.fail_after, self.encoded = fingerprint, fail_after, 0

    def read(self, path):
        return np.asarray(load_image(path).resize((4, 4)), np.float32).ravel()

    def encode(self, batch):
        if self.fail_after is not None and self.encoded >= self.fail_after:
            raise KeyboardInterrupt
        self.encoded += len(batch)
        return batch.astype(np.float16)
