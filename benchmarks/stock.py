"""The peers: the default backbone as transformers' documentation runs it, and its export to ONNX Runtime."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from zoo.backbones.files import backbone_folder
from zoo.records import DEFAULT_BACKBONE

BATCH = 16


class Stock:
    def __init__(self, device: str = "cpu") -> None:
        folder, self.device = backbone_folder(DEFAULT_BACKBONE), device
        self.model = AutoModel.from_pretrained(folder, dtype=torch.float32).eval().to(device)
        self.processor = AutoProcessor.from_pretrained(folder)

    def encode_files(self, files: Sequence[Path], network: Callable | None = None) -> np.ndarray:
        batches = (self._pixels(files[start : start + BATCH]) for start in range(0, len(files), BATCH))
        return np.concatenate([(network or self._encode_pixels)(pixels) for pixels in batches])

    @torch.inference_mode()
    def encode_text(self, text: str) -> np.ndarray:
        tokens = self.processor(text=[text], padding="max_length", max_length=64, return_tensors="pt")
        return self.model.text_model(**tokens.to(self.device)).pooler_output.cpu().numpy()

    def onnx_network(self, folder: Path) -> Callable[[torch.Tensor], np.ndarray]:
        import onnxruntime

        example, path = torch.zeros(BATCH, 3, 224, 224), folder / "vision.onnx"
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(self.model.vision_model, (example,), path, input_names=["pixels"], verbose=False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return lambda pixels: session.run(None, {"pixels": pixels.numpy()})[1]

    def _pixels(self, files: Sequence[Path]) -> torch.Tensor:
        return self.processor(images=[Image.open(file).convert("RGB") for file in files], return_tensors="pt")[
            "pixel_values"
        ]

    @torch.inference_mode()
    def _encode_pixels(self, pixels: torch.Tensor) -> np.ndarray:
        return self.model.vision_model(pixels.to(self.device)).pooler_output.cpu().numpy()
