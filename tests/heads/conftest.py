import numpy as np
import pytest
from PIL import Image
from tiny_models import COLOURS

KINDS = ("hat", "shirt", "dress")


@pytest.fixture
def shop(tmp_path):
    """Three shapes in four colours, named like `red-hat.png`."""
    folder = tmp_path / "shop"
    folder.mkdir()
    for number, kind in enumerate(KINDS):
        mask = np.random.default_rng(number).random((4, 4, 1)) < 0.7
        for name, colour in COLOURS.items():
            picture = Image.fromarray((mask * colour).astype(np.uint8))
            picture.resize((32, 32), Image.Resampling.NEAREST).save(folder / f"{name}-{kind}.png")
    return folder
