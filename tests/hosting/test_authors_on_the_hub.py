"""The authors' shelf against a stand-in for their repository, filled with tiny checkpoints in their layouts."""

import json

import pytest

from zoo.methods.spn_paper import REPOSITORY
from zoo.registry import records

pytestmark = pytest.mark.parity

FOLDERS = {
    "clip4cir": ("clip4cir", "clip"),
    "tgcir": ("tgcir", "tgcir"),
    "blip4cir": ("blip4cir", "blip"),
    "sprc": ("blip24cir", "blip2"),
}


@pytest.fixture
def search(rzoo_cli, pictures):
    def run(name):
        query = "--image", pictures / "0.png", "--text", "add snow", "-k", 3
        return rzoo_cli("search", "--gallery", pictures, "--model", name, *query, "--json")

    return run


@pytest.mark.parametrize("architecture", FOLDERS)
def test_each_entry_finds_its_own_file_and_then_needs_no_hub(hub, shared, search, architecture, monkeypatch):
    folder = shared / "parity" / architecture
    monkeypatch.setattr("zoo.release.Release.sizes", json.loads((folder / "config.json").read_text()))
    files = {}
    for name, (first, second) in FOLDERS.items():
        for data in ("fiq", "cirr"):
            paths = {"stage1": f"data/{first}/{data}_stage1.pt", "stage2": f"some/checkpoints/{data}_{second}/best.pt"}
            for stage, path in paths.items():
                files[path] = (folder / f"{stage}.pt").read_bytes() if name == architecture else b"another model"
    hub.add("model", REPOSITORY, files)
    entries = [name for name, record in records().items() if record.architecture == architecture]
    assert len(entries) == 4
    for name in entries:
        stage = "stage2" if records()[name].baseline else "stage1"
        found, expected = (json.loads(search(model).out)[str(model)] for model in (name, folder / f"{stage}.pt"))
        assert found == expected
    assert len({path for _, path in hub.requests if "/resolve/" in path}) == 4
    hub.requests.clear()
    assert search(entries[0]).status == 0
    assert not hub.requests


def test_a_failed_download_says_why(hub, shared, search):
    assert f"cannot download {REPOSITORY}" in search("sprc.cirr").err
    wrong = (shared / "parity/combiner/combiner.pt").read_bytes()
    hub.add("model", REPOSITORY, {"README.md": b"", "checkpoints.zip": b"PK", "fiq_blip/best.pt": wrong[:999]})
    assert "it holds checkpoints.zip, fiq_blip/best.pt" in search("sprc.cirr").err
    assert "cut short" in search("blip4cir-spn.fashioniq").err
