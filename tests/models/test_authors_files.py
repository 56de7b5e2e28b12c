"""Wrong, damaged and unsafe files get a message; files as trainers really save them load."""

import json
import pickletools
import shutil
import zipfile
from argparse import Namespace
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch

from indexing.errors import InputError
from zoo.backbones.openai_layout import clip_arguments
from zoo.checkpoint import save_model
from zoo.methods.combiner.model import Combiner
from zoo.model import load_model

# Wide enough for heads of 64, so that it needs no config.json.
CLIP = {
    "embed_dim": 16,
    "quick_gelu": True,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 64, "heads": 1, "layers": 1},
}


@pytest.fixture(scope="module")
def state():
    torch.manual_seed(0)
    return open_clip.CLIP(**CLIP).state_dict()


def saved(path, content, **options):
    torch.save(content, path, **options)
    return path


def message(path):
    with pytest.raises(InputError) as refusal:
        load_model(path, "cpu")
    assert "\n" not in str(refusal.value) and "weights_only" not in str(refusal.value)
    return str(refusal.value)


@pytest.mark.parametrize("name", ["RN50x4-quickgelu", "ViT-B-16-quickgelu", "ViT-L-14-quickgelu"])
def test_shapes_give_the_sizes_of_the_papers_clips(name):
    config = open_clip.get_model_config(name)
    with torch.device("meta"):
        assert clip_arguments(open_clip.CLIP(**config).state_dict(), {}) == config


@pytest.mark.skipif(torch.__version__ < "2.16", reason="earlier releases load it")
def test_a_file_from_before_pytorch_1_6_is_refused_by_name(state, tmp_path):
    saved(tmp_path / "best.pt", {"CLIP": state}, _use_new_zipfile_serialization=False)
    assert "format of PyTorch 1.5" in message(tmp_path / "best.pt")


def test_a_trainers_file_loads(state, tmp_path):
    wrapped = {f"module._orig_mod.clip.{key}": tensor.half() for key, tensor in state.items()}
    content = {"epoch": 3, "state_dict": wrapped, "optimizer": {"param_groups": [{"lr": np.float64(1e-4)}]}}
    saved(tmp_path / "best.pt", content)
    (tmp_path / "config.json").write_text(json.dumps({"unrelated": 1}))
    loaded = load_model(tmp_path, "cpu").backbone.network.model.state_dict()
    assert all(torch.equal(loaded[key], tensor.half().float()) for key, tensor in state.items())


def test_a_scalar_pickled_by_numpy_1_loads(state, tmp_path):
    new = saved(tmp_path / "new.pt", {"CLIP": state, "best": np.float64(0.5)})
    with zipfile.ZipFile(new) as source, zipfile.ZipFile(tmp_path / "old.pt", "w") as old:
        for name in source.namelist():
            data = source.read(name)
            if name.endswith("data.pkl"):
                data = data.replace(b"numpy._core", b"numpy.core")
                assert "numpy.core.multiarray scalar" in [argument for _, argument, _ in pickletools.genops(data)]
            old.writestr(name, data)
    assert load_model(tmp_path / "old.pt", "cpu").record.architecture == "clip4cir"


def test_pickled_code_is_named_and_never_runs(state, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    assert "only tensors" in message(saved(tmp_path / "code.pt", {"CLIP": state, "extra": Touch()}))
    assert not (tmp_path / "touched").exists()
    assert "argparse.Namespace" in message(saved(tmp_path / "args.pt", {"CLIP": state, "args": Namespace()}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda state: state.pop("ln_final.bias"), "1 tensors missing"),
        (lambda state: state.pop("token_embedding.weight"), "lacks token_embedding.weight"),
        (lambda state: state.update(head=torch.ones(1)), "1 tensors unexpected"),
        (lambda state: state.update({"ln_final.bias": torch.ones(3)}), "another shape"),
        (lambda state: state.update({"token_embedding.weight": torch.ones(3)}), "sizes do not fit"),
        (lambda state: state.update({"token_embedding.weight": torch.ones(9, 8)}), "config.json"),
    ],
)
def test_loading_is_strict(state, tmp_path, change, cause):
    change(changed := dict(state))
    assert cause in message(saved(tmp_path / "wrong.pt", {"CLIP": changed}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a PyTorch checkpoint"),
        (b"some notes", "not a PyTorch checkpoint"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html><title>Virus scan warning</title>", "web page"),
        (b"PK\x03\x04 and then the download stopped", "cut short"),
    ],
)
def test_a_file_that_is_no_checkpoint_is_told_apart(tmp_path, content, cause):
    (tmp_path / "best.pt").write_bytes(content)
    assert cause in message(tmp_path / "best.pt")


def test_other_checkpoints_and_folders_say_what_they_hold(tmp_path):
    assert "neither a rzoo.json" in message(tmp_path)
    assert "keys start with model, step" in message(saved(tmp_path / "a.pt", {"model": {}, "step": 1}))
    assert "is no checkpoint of" in message(saved(tmp_path / "b.pt", torch.ones(3)))
    assert "name one of a.pt, b.pt" in message(tmp_path)


def test_a_combiner_finds_its_own_clip_file(state, tmp_path):
    combiner = saved(tmp_path / "fiq_comb_full.pt", {"Combiner": Combiner(16).state_dict()})
    assert "CLIP file" in message(combiner)
    other = saved(tmp_path / "cirr_clip_full.pt", {"CLIP": {key: 2 * tensor for key, tensor in state.items()}})
    shutil.copy(other, tmp_path / "third.pt")
    assert "cirr_clip_full.pt, third.pt" in message(combiner)
    own = load_model(saved(tmp_path / "fiq_clip_full.pt", {"CLIP": state}), "cpu")
    for path in (combiner, tmp_path):
        assert load_model(path, "cpu").gallery_encoder.fingerprint == own.gallery_encoder.fingerprint


@pytest.mark.parity
@pytest.mark.parametrize("name", ["clip4cir", "tgcir", "blip4cir", "sprc"])
def test_a_converted_checkpoint_stands_alone(shared, tmp_path, name):
    original = load_model(shared / "parity" / name / "stage2.pt", "cpu")
    save_model(original, tmp_path)
    converted = load_model(tmp_path, "cpu")
    assert converted.gallery_encoder.fingerprint == original.gallery_encoder.fingerprint
    assert torch.equal(converted.from_texts(["add snow"]), original.from_texts(["add snow"]))
