"""From a picture to a network's input."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

CLIP_MEAN = (0.48145466, 0.4578275, 0.40821073)
CLIP_STD = (0.26862954, 0.26130258, 0.27577711)


@dataclass(frozen=True)
class Preprocess:
    """The defaults are OpenAI CLIP's steps."""

    size: int
    mean: tuple[float, ...] = CLIP_MEAN
    std: tuple[float, ...] = CLIP_STD
    squash: bool = False  # stretch to a square, as SigLIP does, where CLIP crops the centre
    resample: int = int(Image.Resampling.BICUBIC)
    target_pad: float | None = None  # first pad with black until the aspect ratio is at most this

    def __call__(self, image: Image.Image) -> np.ndarray:
        """float32 [3, size, size] from an RGB image."""
        pixels = np.asarray(self._square(image)).transpose(2, 0, 1).astype(np.float32, order="C")
        mean, std = (np.array(values, np.float32)[:, None, None] for values in (self.mean, self.std))
        pixels -= 255 * mean
        pixels /= 255 * std
        return pixels

    def _square(self, image: Image.Image) -> Image.Image:
        if self.target_pad:
            side = max(image.size) / self.target_pad
            across, down = (max(int((side - length) / 2), 0) for length in image.size)
            image = ImageOps.expand(image, (across, down))
        if self.squash:
            return image.resize((self.size, self.size), self.resample)
        width, height = (int(self.size * length / min(image.size)) for length in image.size)
        left, top = (round((length - self.size) / 2) for length in (width, height))
        return image.resize((width, height), self.resample).crop((left, top, left + self.size, top + self.size))
