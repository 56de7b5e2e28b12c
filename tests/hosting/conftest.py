from contextlib import contextmanager

import pytest
from local_servers import Hub, Website, serving


@pytest.fixture
def website():
    site = Website()
    with serving(site) as site.url:
        yield site


@pytest.fixture
def new_machine(tmp_path_factory, monkeypatch):
    """Call it to carry on with nothing cached, neither by us nor by the Hub's client."""
    from huggingface_hub import constants

    def forget():
        folder = tmp_path_factory.mktemp("machine")
        monkeypatch.setenv("RZOO_CACHE", str(folder / "ours"))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))

    forget()
    return forget


@pytest.fixture
def hub(new_machine, monkeypatch):
    """The real client, aimed at a stand-in. It reads its variables at import, so its constants are replaced."""
    from huggingface_hub import constants, hf_api

    stand_in = Hub()
    with serving(stand_in) as stand_in.url:
        monkeypatch.setattr(constants, "ENDPOINT", stand_in.url)
        monkeypatch.setattr(hf_api.api, "endpoint", stand_in.url)
        template = stand_in.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
        monkeypatch.setenv("HF_TOKEN", Hub.TOKEN)
        yield stand_in


@pytest.fixture
def tiny_model(tmp_path, tiny_backbone):
    """A checkpoint with random weights."""
    import torch

    from zoo.checkpoint import save_model
    from zoo.compute import Compute
    from zoo.model import build_model
    from zoo.records import ModelRecord

    torch.manual_seed(0)
    record = ModelRecord("combiner.tiny", "combiner", backbone=tiny_backbone, licence="MIT")
    save_model(build_model(record, Compute()), tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def own_demo():
    """`with own_demo(**settings) as address`"""
    from rzoo.ui.app import launch
    from rzoo.ui.settings import DemoSettings

    @contextmanager
    def running(**settings):
        demo = launch(DemoSettings(**settings), block=False)
        try:
            yield demo.local_url
        finally:
            demo.close()

    return running


@pytest.fixture
def shop(pictures):
    """A product feed for the twelve pictures: six products in two colours."""
    rows = [
        f"s{n},pictures/{n}.png,Shirt {n // 2},https://shop.example/{n // 2},g{n // 2},{('red', 'blue')[n % 2]},{n}.50"
        for n in range(12)
    ]
    table = pictures.parent / "shop.csv"
    table.write_text("\n".join(["id,image_link,title,link,item_group_id,colour,cost", *rows]) + "\n")
    return table
