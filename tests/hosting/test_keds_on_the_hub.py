"""KEDs' entry on the authors' shelf, against a stand-in for their repository."""

import json

import pytest
import torch

from rzoo.ui.keds_panel import lookups_html
from zoo.model import load_model


@pytest.mark.parity
def test_the_entry_downloads_both_streams_and_the_database(hub, shared):
    folder = shared / "parity/keds"
    hub.add("model", "LionheartzzZ/KEDs", {file.name: file.read_bytes() for file in folder.iterdir()})
    entry, local = load_model("keds.vit-l-14", "cpu"), load_model(folder, "cpu")
    references, texts = torch.eye(16)[:4], json.loads((folder / "config.json").read_text())["texts"]
    torch.testing.assert_close(entry.compose(references, texts), local.compose(references, texts))
    assert "among 200 pairs" in lookups_html(entry, references[:1])
    assert "features only" in lookups_html(entry, references[:1])
