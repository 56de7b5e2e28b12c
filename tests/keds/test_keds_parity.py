"""Every output of the authors' Pic2Word and KEDs classes, on tiny checkpoints in their layouts."""

import json
import shutil

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from training.keds.corpus import Corpus
from training.keds.settings import KedsSettings
from training.keds.subjects import Parsed
from training.keds.tasks import AlignmentTask, Captions, ContrastiveTask
from training.task import Batch
from zoo.methods.keds.neighbours import Neighbours
from zoo.methods.pic2word import PAPER_BACKBONE
from zoo.model import load_model
from zoo.registry import find_record

pytestmark = pytest.mark.parity


def opened(shared, name, file=""):
    folder = shared / "parity" / name
    model, inputs = load_model(folder / file, "cpu", exact=True), dict(np.load(folder / "inputs.npz"))
    features = torch.from_numpy(model.gallery_encoder.encode(inputs["pixels"]))
    return model, json.loads((folder / "config.json").read_text()), inputs, features


def assert_all_match(found, shared, name):
    expected = dict(np.load(shared / "parity" / name / "expected.npz"))
    assert found.keys() == expected.keys()
    for key, value in found.items():
        np.testing.assert_allclose(np.asarray(value), expected[key], atol=1e-4, rtol=1e-4, err_msg=key)


def whole(count):
    return Batch(np.arange(count), np.zeros(count))


@torch.no_grad()
def test_pic2word(shared):
    model, config, inputs, features = opened(shared, "pic2word", "pic2word.pt")
    references = features[inputs["reference_index"]]
    query = model.compose(references, config["texts"])
    found = {
        "image_features": features,
        "pseudo_token": model.pseudo_words(references)[0, :, 0],
        "query": query,
        "scores": query @ normalize(features, dim=-1).T,
        "domain_query": model.compose(references, [config["domain_prompt"]] * 4, verbatim=True),
        "train_loss": ContrastiveTask(model, Corpus(model.backbone, features.numpy(), []))(whole(8)),
    }
    assert_all_match(found, shared, "pic2word")
    np.testing.assert_array_equal(model.backbone.tokenizer(config["prompts"], trim=False)[0], inputs["token_ids"])


@torch.no_grad()
def test_keds(shared):
    model, config, inputs, features = opened(shared, "keds")
    references, texts = features[inputs["reference_index"]], config["texts"]
    query, words = model.compose(references, texts), model.pseudo_words(references)
    given = (torch.from_numpy(inputs[f"neighbour_{kind}_features"]) for kind in ("image", "text"))
    torch.testing.assert_close(model.project(references, *given), words)
    found = {"image_features": features, "query": query, "scores": query @ normalize(features, dim=-1).T}
    found["neighbour_image_index"], found["neighbour_text_index"] = model.lookup.find(references, model.neighbours)
    for mix, stream in enumerate(("image", "text")):
        found[f"{stream}_stream_tokens"] = words[mix]
        found[f"{stream}_stream_query"] = model.compose(references, texts, mix=mix)

    def captions(remainders, rows):
        return Captions([Parsed("", remainder.replace("*", " ")) for remainder in remainders], rows)

    corpus, streams = Corpus(model.backbone, references.numpy(), []), dict(model.streams)
    own = captions(config["caption_remainders"], Neighbours(inputs["caption_features"]))
    others = captions(config["database_remainders"], model.lookup.texts)
    model.streams = torch.nn.ModuleDict({"image": streams["image"]})
    found["image_stream_loss"] = ContrastiveTask(model, corpus)(whole(4))
    model.streams = torch.nn.ModuleDict({"text": streams["text"]})
    found["text_stream_loss"] = AlignmentTask(model, corpus, own, others, KedsSettings())(whole(4))
    assert_all_match(found, shared, "keds")


@pytest.fixture
def release(shared, tmp_path):
    folder = tmp_path / "release"
    folder.mkdir()
    for file in (shared / "parity/keds").iterdir():
        shutil.copyfile(file, folder / file.name)
    return folder


@pytest.fixture
def search(rzoo_cli, pictures):
    return lambda model: rzoo_cli(
        "search", "--gallery", pictures, "--model", model, "--image", pictures / "0.png", "--text", "* red", "--json"
    )


def test_a_release_loads_by_either_stream_file_and_survives_publishing(release, search, rzoo_cli, tmp_path):
    assert rzoo_cli("push", "model", release, "--to", tmp_path / "published").status == 0
    names = [release, release / "text_stream.pt", tmp_path / "published"]
    rankings = [[hit["id"] for hit in json.loads(search(name).out)[str(name)]] for name in names]
    assert rankings[0] == rankings[1] == rankings[2]


def test_faults_of_a_release_are_named(release, search):
    (release / "text_stream.pt").unlink()
    alone = search(release)
    assert alone.status == 0 and "one stream" in alone.err
    torch.save(torch.zeros(7, 16), release / "cc_text_databases.pt")
    assert "differ in shape" in search(release).err
    torch.save({"rows": 1}, release / "cc_text_databases.pt")
    assert "is no database" in search(release).err
    (release / "cc_text_databases.pt").unlink()
    refused = search(release)
    assert refused.status == 1 and "has no cc_text_databases.pt" in refused.err


def test_files_without_a_clip_fall_back_to_the_stock_one(release):
    parts = torch.load(release / "image_stream.pt", weights_only=False)
    torch.save({key: value for key, value in parts.items() if key != "state_dict"}, release / "image_stream.pt")
    assert find_record(release).backbone == PAPER_BACKBONE
