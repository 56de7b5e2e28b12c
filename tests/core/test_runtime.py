import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from indexing.hub import HubAddress, download
from indexing.index import build_index
from indexing.openmoji import open_openmoji
from zoo import cpu_export
from zoo.backbones.backbone import Backbone
from zoo.compute import Compute
from zoo.records import BACKBONE_FILES, DEFAULT_BACKBONE
from zoo.runtime import EXPORTING, Runtime

INPUTS = np.random.default_rng(0).normal(size=(8, 64, 256)).astype(np.float32)


def lowest_cosine(found, expected):
    return float(torch.cosine_similarity(torch.tensor(np.float32(found)), torch.tensor(np.float32(expected)), -1).min())


@pytest.fixture
def network(monkeypatch):
    """PyTorch is made to look slow, so that no verdict depends on this machine's timing."""
    monkeypatch.setattr(cpu_export, "_seconds", lambda infer, _: 0.1 if isinstance(infer, cpu_export._Compiled) else 1)
    monkeypatch.setattr(cpu_export, "MIN_WEIGHTS", 100_000)
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Linear(512, 32)).eval()


def runtime(load):
    return Runtime(load, "toy", lambda: [INPUTS], Compute())


def test_a_cached_export_needs_no_network_and_a_damaged_one_is_rebuilt(network, empty_cache):
    expected = network(torch.from_numpy(INPUTS)).detach().numpy()
    first = runtime(lambda: network)(INPUTS)
    assert lowest_cosine(first, expected) > 0.999 and not np.array_equal(first, expected)
    assert np.array_equal(runtime(lambda: pytest.fail("loaded"))(INPUTS), first)
    weights = next(empty_cache.glob("runtimes/*/model.bin"))
    weights.write_bytes(bytes(weights.stat().st_size))
    assert np.array_equal(runtime(lambda: network)(INPUTS), first)


@pytest.mark.parametrize("fault", ["fails", "strays", "is slower"])
def test_results_stay_right_where_the_export(network, empty_cache, monkeypatch, caplog, fault):
    if fault == "fails":
        monkeypatch.setattr(cpu_export, "_convert", lambda *_: 1 / 0)
    elif fault == "strays":
        monkeypatch.setattr(cpu_export._Compiled, "__call__", lambda _, inputs: inputs[0][..., :32])
    else:
        monkeypatch.setattr(cpu_export, "_seconds", lambda *_: 1)
    assert np.array_equal(runtime(lambda: network)(INPUTS), network(torch.from_numpy(INPUTS)).detach().numpy())
    assert "Using PyTorch" in caplog.text and not list(empty_cache.glob("runtimes/*/model.bin"))
    if sys.platform == "linux":
        assert str(empty_cache) not in Path("/proc/self/maps").read_text()


def test_a_small_network_stays_in_pytorch_however_slowly_it_ran(network, empty_cache, caplog):
    small = torch.nn.Linear(256, 8)
    assert np.array_equal(runtime(lambda: small)(INPUTS), small(torch.from_numpy(INPUTS)).detach().numpy())
    assert not caplog.text


def test_importing_the_runtime_sends_and_writes_nothing(tmp_path):
    program = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
import zoo.cpu_export
"""
    subprocess.run([sys.executable, "-c", program], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_default_backbone_agrees_with_transformers_and_with_the_shipped_vectors(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    from transformers import AutoProcessor

    backbone, gallery = Backbone(compute=Compute(device)), open_openmoji()
    rows, texts = [5, 900, 3000], ["A Red Dress, sleeveless!", "two dogs"]
    processor = AutoProcessor.from_pretrained(download(HubAddress(DEFAULT_BACKBONE), BACKBONE_FILES))
    pictures = [Image.open(gallery.locate(row)) for row in rows]
    lowered = [text.lower() for text in texts]
    inputs = processor(text=lowered, images=pictures, padding="max_length", max_length=64, return_tensors="pt")
    with torch.no_grad():
        expected = backbone.network.model(
            input_ids=inputs.input_ids.to(device), pixel_values=inputs.pixel_values.to(device)
        )
    found = backbone.images.encode(np.stack([backbone.images.read(gallery.locate(row)) for row in rows]))
    assert lowest_cosine(found, expected.image_embeds.cpu().numpy()) > 0.99
    assert lowest_cosine(backbone.encode_texts(texts).cpu().numpy(), expected.text_embeds.cpu().numpy()) > 0.99
    assert (gallery.shipped_vectors / f"{backbone.images.fingerprint}.npy").exists()
    assert lowest_cosine(build_index(gallery, backbone.images).features[rows], found) > 0.99


def test_a_query_does_not_wait_for_an_export_and_then_uses_it(monkeypatch):
    monkeypatch.setattr("zoo.cpu_export.exported", lambda _: lambda inputs: -inputs[0])
    negating, query = Runtime(torch.nn.Identity, "identity", list, Compute()), np.ones((1, 2), np.float32)
    with EXPORTING:
        assert negating(query).tolist() == [[1, 1]]
    assert negating(query).tolist() == [[-1, -1]]


def test_other_threads_can_use_a_network_while_it_is_exported(network, empty_cache):
    inputs = torch.from_numpy(INPUTS)
    expected = network(inputs)
    with ThreadPoolExecutor(1) as exporter:
        exported = exporter.submit(cpu_export.exported, runtime(lambda: network))
        while not exported.done():
            assert torch.allclose(network(inputs), expected, atol=1e-5)
    assert lowest_cosine(exported.result()([INPUTS]), expected.detach().numpy()) > 0.999
