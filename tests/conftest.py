import os
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Tests never touch the user's cache. RZOO_TEST_CACHE keeps the exported runtimes between runs."""
    os.environ["RZOO_CACHE"] = os.environ.get("RZOO_TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("empty-cache")
    monkeypatch.setenv("RZOO_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("RZOO_SHARED") or Path(__file__).parents[2] / "shared")
    if not folder.is_dir():
        pytest.skip(f"needs the shared data and parity fixtures: no folder {folder} (set RZOO_SHARED)")
    return folder.resolve()


@pytest.fixture(scope="session")
def tiny_clip():
    """A backbone with random weights: the arguments of open_clip.CLIP."""
    return {
        "embed_dim": 16,
        "quick_gelu": True,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
        "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 8, "heads": 2, "layers": 1},
    }


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory, tiny_clip):
    """The same as a pretrained backbone: a folder in open_clip's layout."""
    import json

    import open_clip
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("tiny-backbone")
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**tiny_clip).state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": tiny_clip}))
    return str(folder)


@pytest.fixture
def pictures(tmp_path):
    """A folder of twelve different images, 0.png to 11.png."""
    folder = tmp_path / "pictures"
    folder.mkdir()
    for number in range(12):
        blocks = np.random.default_rng(number).integers(0, 256, (4, 4, 3), np.uint8)
        Image.fromarray(blocks).resize((48, 40), Image.Resampling.NEAREST).save(folder / f"{number}.png")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def rzoo_cli(capsys, caplog):
    """Run `rzoo ...` in this process. Notices are part of `err`, as they are on a terminal."""
    from rzoo.cli.main import run

    def call(*arguments):
        capsys.readouterr()
        caplog.clear()
        status = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        notices = "".join(f"{record.getMessage()}\n" for record in caplog.records if record.name == "rzoo")
        return Outcome(status, printed.out, notices + printed.err)

    return call


@pytest.fixture(scope="session")
def demo_url():
    """The whole demo with its default settings, on loopback."""
    from rzoo.ui.app import launch
    from rzoo.ui.settings import DemoSettings

    demo = launch(DemoSettings(), block=False)
    yield demo.local_url
    demo.close()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        launched = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(120_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def tiny_sum(tmp_path_factory, tiny_backbone):
    """The path of a checkpoint."""
    from zoo.checkpoint import save_model
    from zoo.compute import Compute
    from zoo.model import build_model
    from zoo.records import ModelRecord

    folder = tmp_path_factory.mktemp("tiny-model")
    save_model(build_model(ModelRecord("sum.tiny", "sum", backbone=tiny_backbone), Compute()), folder)
    return str(folder)
