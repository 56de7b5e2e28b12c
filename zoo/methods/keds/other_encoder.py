"""An image encoder without a text tower, such as DINOv2, for the images of a knowledge base."""

from pathlib import Path

import torch
import transformers
from torch import nn

from indexing.errors import InputError, first_line
from indexing.hub import HubAddress, download
from indexing.tables import read_json
from zoo.compute import Compute
from zoo.image_encoder import ImageEncoder
from zoo.preprocess import Preprocess
from zoo.records import BACKBONE_FILES
from zoo.runtime import weights_fingerprint


class _Pooled(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model(pixel_values=pixels).pooler_output.flatten(1)


def other_encoder(name: str, max_width: int, compute: Compute) -> ImageEncoder:
    """`name` is a Hub name or a folder in transformers' layout. Images are cropped to the centre square."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = download(HubAddress.parse(f"hf://{name.removeprefix('hf://')}"), BACKBONE_FILES)
    settings = read_json(folder / "preprocessor_config.json")
    transformers.utils.logging.disable_progress_bar()
    try:
        size = settings.get("crop_size") or settings["size"]
        side = size if isinstance(size, int) else min(size.values())
        preprocess = Preprocess(side, tuple(settings["image_mean"]), tuple(settings["image_std"]))
        model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
        network = _Pooled(model).requires_grad_(False).eval().to(compute.device)
        width = network(torch.zeros(1, 3, side, side, device=compute.device)).shape[1]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"{name} is no image encoder with a pooled feature: {first_line(error)}") from error
    if width > max_width:
        raise InputError(f"{name} gives {width} numbers an image, more than the backbone's {max_width}")
    return ImageEncoder(lambda: network, weights_fingerprint(network.state_dict().values()), preprocess, compute)
