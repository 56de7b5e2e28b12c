import json

import pytest
import torch
from PIL import Image
from tiny_models import write_dataset

import rzoo
from training.keds.packing import training_features
from training.keds.subjects import PARSER, new_words, parse_captions
from zoo.backbones.backbone import Backbone
from zoo.checkpoint import read_record
from zoo.methods.keds.neighbours import Neighbours
from zoo.methods.pic2word.prompts import COMPOSING_PROMPT, Prompt, prompt_features
from zoo.model import load_model


@pytest.fixture
def spacy_model():
    pytest.importorskip(PARSER)


@pytest.fixture
def train(rzoo_cli, pairs, tiny_backbone, tmp_path):
    def call(recipe, *options, out="run"):
        small = ["--backbone", tiny_backbone, "--middle", 16, "--warmup-steps", 0, "--lr", 0.003, "--precision", "no"]
        outcome = rzoo_cli("train", recipe, "--data", pairs, "--out", tmp_path / out, *small, *options)
        assert outcome.status == 0, outcome.err
        return tmp_path / out

    return call


def learned(stage):
    epochs = read_record(stage).training["epochs"]
    return epochs[-1]["loss"] < epochs[0]["loss"]


def test_pic2word_learns_from_images_alone_and_searches(train, pairs):
    for caption in pairs.glob("*.txt"):
        caption.unlink()
    run = train("pic2word")
    assert learned(run / "mapper")
    assert len(rzoo.search(load_model(run), rzoo.open_gallery(pairs), pairs / "0.png", "red", k=3)) == 3


def test_streams_trained_apart_are_those_trained_together(train, spacy_model, monkeypatch, empty_cache):
    searches, nearest = [], Neighbours.nearest
    monkeypatch.setattr(Neighbours, "nearest", lambda *arguments: searches.append(1) or nearest(*arguments))
    small = ["--epochs", 8, "--layers", 1, "--head-width", 2, "--neighbours", 4]
    together = train("keds", *small)
    assert learned(together / "image-stream") and learned(together / "text-stream")
    assert len(searches) == 3  # images, captions, and captions like each caption: once each, not at each step
    for recipe in ("keds-image", "keds-text", "keds"):
        apart = train(recipe, *small, out="apart")
    torch.testing.assert_close(load_model(apart).own_state(), load_model(together).own_state())


def test_the_small_recipe_tunes_and_the_ablations_score_it(train, spacy_model, pairs, tiny_dino, tmp_path):
    benchmark = write_dataset(tmp_path / "benchmark", "fashioniq")
    small = [
        "--knowledge",
        pairs,
        "--warm-steps",
        2,
        "--max-steps",
        2,
        "--text-steps",
        2,
        "--neighbours",
        4,
        "--layers",
        1,
    ]
    run = train("keds-cpu", *small, "--tune", benchmark)
    assert {"mix", "edit"} <= read_record(run).config.keys()
    options = ["--benchmark", benchmark, "--model", run, "--encoder", tiny_dino, "--sizes", 6, "--shares", 0.5]
    study = train("keds-ablations", *small, *options, "--counts", "1,8", out="study")
    points = json.loads((study / "ablations.json").read_text())["points"]
    found = {(point["study"], point["label"]): point["metrics"] for point in points}
    assert [label for study, label in found if study != "controls"] == [
        *("6", "12", "1", "4", "8", "50%", "100%", "backbone", tiny_dino.name)
    ]
    for label, options in {"as trained": {}, "image stream alone": {"mix": 0}, "text stream alone": {"mix": 1}}.items():
        (result,) = rzoo.evaluate([run], "fashioniq", benchmark, options=options).values()
        assert found["controls", label] == pytest.approx(result.metrics)
    assert ("controls", "random neighbours") in found
    assert load_model(study / "other-encoder").lookup.base.other_images.shape == (12, 8)
    assert Image.open(study / "ablations.png").width > 1000


def test_subjects_are_cut_by_span(spacy_model):
    captions = ["a small dog sits on a bench", "the cat sees the cat", "Puma Men Red Shirt"]
    dog, cat, title = parse_captions(captions)
    assert (dog.remainder, cat.remainder) == ("sits on a bench", "sees the cat")
    assert title.is_title and not dog.is_title
    assert new_words(title.caption, "Puma Men Blue Shirts") == ["red"]


def test_packed_prompts_give_the_features_and_gradients_of_padded_ones(tiny_backbone):
    backbone, words = Backbone(tiny_backbone), torch.randn(9, 3, 8, requires_grad=True)
    texts = [["is red", "is * and red " * number] for number in range(0, 27, 3)]  # the last ones do not fit
    prompts = [[Prompt.of(backbone.tokenizer, COMPOSING_PROMPT, text) for text in own] for own in texts]
    packed = training_features(backbone, prompts, words).flatten(0, 1)
    padded = prompt_features(backbone, [prompt for own in prompts for prompt in own], words.repeat_interleave(2, 0))
    gradients = [torch.autograd.grad(features[:, 0].sum(), words) for features in (packed, padded)]
    torch.testing.assert_close((packed, gradients[0]), (padded, gradients[1]), atol=1e-4, rtol=1e-4)
