"""Every output of the authors' own classes on tiny checkpoints in their layouts."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn.functional import normalize

from indexing.search import cosine_scores
from training.spn.tasks import BankTask, InBatchTask, Triplets
from training.task import Batch
from zoo.model import load_model
from zoo.preprocess import Preprocess

pytestmark = pytest.mark.parity

ARCHITECTURES = ("clip4cir", "tgcir", "blip4cir", "sprc")
BATCH = Batch(np.arange(4), np.zeros(4))


def assert_all_match(found, expected):
    assert found.keys() == expected.keys()
    for name, value in found.items():
        np.testing.assert_allclose(np.asarray(value), expected[name], atol=1e-4, rtol=1e-4, err_msg=name)


def fixture_of(shared, name):
    folder = shared / "parity" / name
    config = json.loads((folder / "config.json").read_text()) if name != "preprocess" else {}
    return folder, config, dict(np.load(folder / "inputs.npz")), dict(np.load(folder / "expected.npz"))


@pytest.mark.parametrize("stage", ["stage1", "stage2"])
@pytest.mark.parametrize("name", ARCHITECTURES)
@torch.no_grad()
def test_every_output_matches(shared, name, stage):
    folder, config, inputs, expected = fixture_of(shared, name)
    model, texts = load_model(folder / f"{stage}.pt", "cpu", exact=True), config["texts"]
    pixels, chosen = torch.from_numpy(inputs["pixels"]), inputs["reference_index"]
    assert model.record.architecture == name
    if name == "clip4cir":
        references = gallery = torch.from_numpy(model.gallery_encoder.encode(inputs["pixels"]))
        found = {"image_features": gallery, "text_features": model.backbone.encode_texts(texts)}
    else:
        references, gallery = model.image_tokens(pixels), model.gallery_features(pixels)
        found = {"image_tokens": references, "gallery": normalize(gallery, dim=-1)}
    if name == "tgcir":
        found["text_tokens"] = model.text_tokens(texts)
    if name == "sprc":
        found["prompt"] = model.prompts(references[chosen], texts)
    found["query"] = model.compose(references[chosen], texts)
    found["scores"] = cosine_scores(found["query"], normalize(gallery, dim=-1))
    triplets = Triplets(chosen, inputs["target_index"], [[text] for text in texts])
    arguments = model, triplets, gallery.numpy(), references.numpy()
    found["bank_loss"] = BankTask(*arguments, tau=config["tau"])(BATCH)
    if (name, stage) == ("clip4cir", "stage1"):
        tasks = (InBatchTask(*arguments, tau=config["tau"], negative_type=kind) for kind in range(1, 16))
        found["negtype_losses"] = torch.stack([task(BATCH) for task in tasks])
    assert_all_match(found, {key[7:]: value for key, value in expected.items() if key.startswith(stage)})


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_texts_become_the_authors_tokens(shared, name):
    folder, config, inputs, _ = fixture_of(shared, name)
    model = load_model(folder / "stage1.pt", "cpu")
    if name in ("clip4cir", "tgcir"):
        assert (model.backbone.tokenizer(config["texts"], trim=False)[0] == inputs["token_ids"]).all()
        return
    for found, key in zip(model.token_ids(config["texts"]), ("token_ids", "attention_mask"), strict=True):
        padded = np.pad(found.numpy(), [(0, 0), (0, inputs[key].shape[1] - found.shape[1])])
        assert (padded == inputs[key]).all()


def test_sprc_cleans_its_texts(shared):
    from zoo.methods.sprc.model import clean_text

    config = fixture_of(shared, "sprc")[1]
    assert [clean_text(text) for text in config["texts"]] == config["cleaned_texts"]


@torch.no_grad()
def test_the_combiner_matches_with_its_clip_file(shared, tmp_path):
    folder, _, _, expected = fixture_of(shared, "combiner")
    clip, config, inputs, _ = fixture_of(shared, "clip4cir")
    for file in (folder / "combiner.pt", clip / "stage1.pt", clip / "config.json"):
        shutil.copy(file, tmp_path)
    model = load_model(tmp_path / "combiner.pt", "cpu", exact=True)
    gallery = torch.from_numpy(model.gallery_encoder.encode(inputs["pixels"]))
    query = model.compose(gallery[fixture_of(shared, "combiner")[2]["reference_index"]], config["texts"])
    assert_all_match({"query": query, "logits": 100 * cosine_scores(query, normalize(gallery))}, expected)


def test_preprocessing_matches(shared):
    _, _, inputs, expected = fixture_of(shared, "preprocess")
    steps = {"clip": Preprocess(32), "targetpad": Preprocess(32, target_pad=1.25)}
    images = {name.removeprefix("image_"): Image.fromarray(pixels) for name, pixels in inputs.items()}
    found = {f"{kind}_{number}": step(image) for kind, step in steps.items() for number, image in images.items()}
    assert_all_match(found, expected)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_both_stages_search_one_index(shared, name, pictures, empty_cache, rzoo_cli):
    files = [shared / "parity" / name / f"{stage}.pt" for stage in ("stage1", "stage2")]
    query = "--image", pictures / "0.png", "--text", "add snow"
    outcome = rzoo_cli("search", "--gallery", pictures, "--model", files[0], "--model", files[1], *query, "--json")
    assert outcome.status == 0, outcome.err
    before, after = json.loads(outcome.out).values()
    assert len(before) == len(after) == 10
    assert [hit["score"] for hit in before] != [hit["score"] for hit in after]
    assert len(list((empty_cache / "vectors").glob("*.sqlite"))) == 1
    padded = load_model(files[1], "cpu").gallery_encoder.preprocess.target_pad
    assert padded == (None if name == "tgcir" else 1.25)
