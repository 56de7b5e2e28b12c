import pytest
from tiny_models import save_blip, write_dataset


@pytest.fixture(scope="session")
def roots(tmp_path_factory):
    return {layout: write_dataset(tmp_path_factory.mktemp(layout), layout) for layout in ("fashioniq", "cirr")}


@pytest.fixture(scope="session")
def backbones(tmp_path_factory, tiny_backbone):
    blips = {"blip4cir": 1, "sprc": 2}
    folders = {name: save_blip(tmp_path_factory.mktemp(name), version) for name, version in blips.items()}
    return dict.fromkeys(("clip4cir", "combiner", "tgcir", "zero-shot"), tiny_backbone) | folders


@pytest.fixture
def trained(rzoo_cli, roots, tmp_path):
    """Run a recipe for a few steps on the tiny data, and give the run's folder."""

    def run(recipe, out, *options):
        data = roots["cirr" if recipe.endswith(".cirr") else "fashioniq"]
        small = "--batch-size", 8, "--epochs", 1, "--lr", 1e-3
        outcome = rzoo_cli("train", recipe, "--data", data, "--out", tmp_path / out, *small, *options)
        assert outcome.status == 0, outcome.err
        return tmp_path / out

    return run


@pytest.fixture(scope="session")
def start(tmp_path_factory, tiny_backbone):
    """An untrained sum on the tiny backbone, which owns neither tower."""
    from zoo.checkpoint import write_record
    from zoo.records import ModelRecord

    folder = tmp_path_factory.mktemp("start")
    write_record(ModelRecord("clip4cir.tiny", "clip4cir", backbone=tiny_backbone), folder)
    return folder
