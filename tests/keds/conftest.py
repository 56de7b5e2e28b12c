import pytest

CAPTIONS = [
    f"a {size} {thing} sits on a bench" for size in ("small", "big", "red") for thing in ("dog", "cat", "fox", "owl")
]


@pytest.fixture
def pairs(pictures):
    """The twelve pictures with a caption beside each."""
    for number, caption in enumerate(CAPTIONS):
        (pictures / f"{number}.txt").write_text(caption)
    return pictures


@pytest.fixture(scope="session")
def tiny_dino(tmp_path_factory):
    """Half as wide as the tiny backbone."""
    import json

    import transformers

    folder = tmp_path_factory.mktemp("dino")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28, "patch_size": 14}
    transformers.Dinov2Model(transformers.Dinov2Config(**sizes)).save_pretrained(folder)
    settings = {"crop_size": {"height": 28, "width": 28}, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return folder
