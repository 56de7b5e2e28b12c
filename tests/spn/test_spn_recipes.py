import json
import shutil

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from rzoo.ui.compose_search import ComposeSearch
from rzoo.ui.offer import Offer
from rzoo.ui.settings import DemoSettings
from training.recipe import configure
from training.spn.data import training_data
from training.spn.recipes import RECIPES
from zoo.checkpoint import read_record
from zoo.model import load_model
from zoo.registry import records

FIRST_STAGES = [name for name in RECIPES if name.endswith((".fashioniq", ".cirr")) and "spn" not in name]
STUDIES = {name + size for name in ("negative-types", "text-styles") for size in ("", ".small")}
# What learns in stage 2, by the starts of its keys: the paper's table.
TEXT_TOWER = tuple(f"backbone.own.model.{part}" for part in ("transformer", "token", "positional", "ln_", "text_"))
QUERY_SIDES = {
    "clip4cir": TEXT_TOWER,
    "zero-shot": TEXT_TOWER,
    "combiner": (*TEXT_TOWER, "combiner."),
    "tgcir": (*TEXT_TOWER, "text_fc.", "text_attributes.", "gate."),
    "blip4cir": ("text_encoder.", "text_proj."),
    "sprc": ("query_reader.",),
}


@pytest.fixture
def in_demo(pictures, monkeypatch):
    """The rankings that the Compose tab shows for checkpoints given to `rzoo demo`."""
    monkeypatch.setattr("rzoo.ui.live_gallery._PATIENCE_SECONDS", 600)

    def rankings(*runs):
        offer = Offer(DemoSettings(galleries=(str(pictures),), models=tuple(map(str, runs))))
        return ComposeSearch(offer).answer(pictures.name, pictures / "0.png", "is red", offer.added, 5).rankings

    return rankings


def changed_keys(before, after):
    return {key for key in after if key not in before or not torch.equal(before[key], after[key])}


def test_every_released_model_has_the_recipe_of_its_name():
    released = {name for name, record in records().items() if "SPN4CIR" in (record.weights or "")}
    assert len(released) == 20
    second_stages = (name.replace(".", "-spn.") for name in FIRST_STAGES)
    assert released < RECIPES.keys() == {"head", "spn", *STUDIES, *FIRST_STAGES, *second_stages}, "each needs a test"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clip4cir-spn.fashioniq", (256, 2e-5, 0.02, 3)),
        ("tgcir-spn.cirr", (256, 2e-5, 0.01, 5)),
        ("blip4cir-spn.fashioniq", (128, 5e-6, 0.03, 10)),
        ("blip4cir-spn.cirr", (128, 6e-6, 0.02, 3)),
        ("sprc-spn.cirr", (32, 1e-5, 0.05, 3)),
        ("zero-shot.cirr", (48, 2e-6, 0.01, 10)),
        ("zero-shot-spn.fashioniq", (128, 2e-6, 0.02, 5)),
    ],
)
def test_recipes_carry_the_papers_settings(name, expected):
    _, settings = configure(name, {})
    assert (settings.batch_size, settings.lr, settings.tau, settings.epochs) == expected


@pytest.mark.parametrize("recipe", FIRST_STAGES)
def test_both_stages_run_and_share_an_index(recipe, trained, backbones, roots, rzoo_cli, in_demo):
    family, dataset = recipe.split(".")
    towers = ("--tuned", "image,text") if family == "combiner" else ()  # so that its checkpoint shows them
    first = trained(recipe, "first", "--backbone", backbones[family], *towers)
    second = trained(f"{family}-spn.{dataset}", "second", "--model", first)
    before, after = load_model(first, "cpu"), load_model(second, "cpu")
    assert before.gallery_encoder.fingerprint == after.gallery_encoder.fingerprint
    if hasattr(before, "untie"):
        before.untie()
    learned = changed_keys(before.state_dict(), after.state_dict())
    assert all(key.startswith(QUERY_SIDES[family]) for key in learned)
    assert all(any(key.startswith(part) for key in learned) for part in QUERY_SIDES[family])

    card = (second / "README.md").read_text()
    assert "8 generated triplets" in card and "Scaling Positives" in card
    assert ("16 triplets of" in card) == (family != "zero-shot")
    assert after.record.baseline == before.record.name
    outcome = rzoo_cli("eval", dataset, roots[dataset], "--split", "val", "--model", second, "--json")
    assert outcome.status == 0, outcome.err
    assert json.loads(outcome.out)[str(second)]["Rmean"] == pytest.approx(
        after.record.measured[0].metrics["Rmean"], abs=0.01
    )
    if dataset == "fashioniq":
        without, with_spn = in_demo(first, second)
        assert len(without) == len(with_spn) == 5 and without != with_spn


@pytest.mark.parametrize("family", ["clip4cir", "tgcir", "blip4cir", "sprc"])
def test_stage_one_learns_and_answers_every_form_of_query(family, trained, backbones, roots, rzoo_cli):
    options = "--backbone", backbones[family], "--epochs", 6, "--tau", 0.1, "--lr", 3e-3, "--validation", "none"
    run = trained(f"{family}.fashioniq", "run", *options, "--tuned", "image,text", "--image-chunk", 5)
    losses = [epoch["loss"] for epoch in read_record(run).training["epochs"]]
    assert losses[-1] < 0.9 * losses[0]
    images = roots["fashioniq"] / "images"
    for query in (("--text", "red"), ("--image", images / "val-0-red.png")):
        outcome = rzoo_cli("search", "--gallery", images, "--model", run, *query, "--json")
        assert len(json.loads(outcome.out)[str(run)]) == 10, outcome.err


def test_a_combiner_starts_on_a_tuned_clip_and_leaves_it_alone(trained, tiny_backbone):
    clip = trained("clip4cir.fashioniq", "clip", "--backbone", tiny_backbone)
    combiner = trained("combiner.fashioniq", "combiner", "--model", clip)
    learned = changed_keys(*(load_file(run / "model.safetensors") for run in (clip, combiner)))
    assert learned and all(key.startswith("combiner.") for key in learned)
    assert len(load_file(clip / "model.safetensors")) > 20


def test_stage_two_tunes_the_text_tower_of_a_frozen_backbone(trained, start):
    run = trained("spn", "run", "--model", start, "--tracker", "tensorboard", "--generated", "clip")
    assert all(
        key.startswith((*TEXT_TOWER, "backbone.own.model.logit")) for key in load_file(run / "model.safetensors")
    )
    assert load_model(run).gallery_encoder.fingerprint == load_model(start).gallery_encoder.fingerprint

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(run / "logs" / "retrieval-zoo")).Reload()
    assert [event.step for event in events.Scalars("loss")] == [1, 2, 3]
    assert events.Scalars("Rmean")[0].value == pytest.approx(read_record(run).measured[0].metrics["Rmean"])


@pytest.mark.parametrize("family", ["clip4cir", "sprc"])
def test_lora_leaves_an_ordinary_checkpoint_with_low_rank_changes(family, trained, backbones):
    first = trained(f"{family}.fashioniq", "first", "--backbone", backbones[family], "--validation", "none")
    second = trained("spn", "second", "--model", first, "--lora-rank", 2, "--lr", 0.01)
    before, after = load_model(first, "cpu"), load_model(second, "cpu")
    assert before.gallery_encoder.fingerprint == after.gallery_encoder.fingerprint
    if family == "sprc":
        before.untie()
    old, new = before.state_dict(), after.state_dict()
    ranks = {int(torch.linalg.matrix_rank(new[key] - old[key], atol=1e-5)) for key in changed_keys(old, new)}
    assert max(ranks) == 2


def test_more_negatives_raise_the_first_loss(trained, start, pictures):
    def first_loss(name, *options):
        run = trained("spn", name, "--model", start, "--max-steps", 1, "--tau", 1, "--validation", "none", *options)
        return read_record(run).training["epochs"][0]["loss"]

    whole = first_loss("whole")
    assert first_loss("sampled", "--negatives", 3) < whole < first_loss("extra", "--extra-negatives", pictures)
    assert first_loss("all", "--negatives", 1000) == pytest.approx(whole, abs=1e-5)


def test_copies_share_a_row_and_missing_images_are_counted(roots, tmp_path, caplog):
    root = shutil.copytree(roots["fashioniq"], tmp_path / "data")
    images = root / "images"
    Image.open(images / "train-0-red.png").save(images / "train-1-red.png", compress_level=0)
    (images / "train-2-red.png").unlink()
    (images / "train-3-red.png").write_text("not a picture")
    data = training_data(configure("spn", {"data": root, "generated": "clip"})[1])
    assert len(data.pool) == 13 and len(data.triplets) == 20
    assert data.triplets.references[0] == data.triplets.references[4]
    assert "4 of 24 triplets are left out" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("spn",), "give --model"),
        (("spn", "--model", "START", "--generated", "absent.json"), "no file of generated triplets"),
        (("spn", "--model", "START", "--generated", "none", "--human", "false"), "nothing to train on"),
        (("spn", "--model", "START", "--validation", "test"), "--validation none"),
        (("spn", "--model", "START", "--tune-text", "false"), "no weight"),
        (("spn", "--model", "START", "--tracker", "abacus"), "abacus"),
        (("spn", "--taus", "1"), "did you mean tau?"),
        (("sprc-spn.fashion",), "did you mean sprc-spn.fashioniq?"),
        (("spn", "--model", "START", "--device", "abacus"), "cannot use the device"),
        (("head", "--backbone", "CLIP", "--config", '{"hidden_width": "wide"}'), "config"),
        (("spn", "--epochs", "0"), "epochs cannot be"),
        (("spn", "--tau", "0"), "tau cannot be"),
        (("clip4cir.fashioniq", "--negative-type", "16"), "negative_type cannot be"),
        (("sprc.fashioniq", "--model", "START"), "needs a blip-2 backbone"),
        (("sprc.fashioniq", "--backbone", "CLIP"), "needs a blip-2 backbone"),
    ],
)
def test_bad_settings_get_one_line(options, cause, rzoo_cli, roots, start, tiny_backbone, tmp_path):
    given = [{"START": start, "CLIP": tiny_backbone}.get(option, option) for option in options]
    outcome = rzoo_cli("train", *given, "--data", roots["fashioniq"], "--out", tmp_path / "run")
    assert outcome.status == 1
    assert cause in outcome.err.splitlines()[-1]


def test_generated_triplets_are_never_left_out_unasked(rzoo_cli, roots, start, tmp_path):
    root = shutil.copytree(roots["fashioniq"], tmp_path / "data", ignore=shutil.ignore_patterns("*extend*"))
    outcome = rzoo_cli("train", "clip4cir-spn.fashioniq", "--data", root, "--model", start, "--out", tmp_path / "run")
    assert outcome.status == 1 and "rzoo triplets" in outcome.err


@pytest.mark.parametrize("family", ["blip4cir", "sprc"])
def test_a_frozen_text_network_stays_as_it_was(family, trained, backbones):
    first = trained(f"{family}.fashioniq", "first", "--backbone", backbones[family], "--validation", "none")
    second = trained("spn", "second", "--model", first, "--tune-text", "false", "--validation", "none")
    before, after = load_model(first, "cpu"), load_model(second, "cpu")
    before.untie()
    assert all("text_proj" in key for key in changed_keys(before.state_dict(), after.state_dict()))


@pytest.mark.parametrize("divided", [True, False])
def test_a_spreadsheet_of_triplets_trains_a_head_and_is_never_scored_on_its_training_rows(
    divided, rzoo_cli, roots, tiny_backbone, tmp_path
):
    shutil.copytree(roots["fashioniq"] / "images", tmp_path / "images")
    lines = ["Reference;Text;Target" + ";Split" * divided]
    for split in ("train", "val"):
        for row in json.loads((roots["fashioniq"] / f"captions/cap.dress.{split}.json").read_text()):
            cells = f"images\\{row['candidate']}.png", row["captions"][0], f"images\\{row['target']}.png"
            lines.append(";".join(cells + (split,) * divided))
    (table := tmp_path / "triplets.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    head, better = tmp_path / "head", tmp_path / "better"
    outcome = rzoo_cli("train", "head", "--data", table, "--backbone", tiny_backbone, "--epochs", 3, "--out", head)
    assert outcome.status == 0, outcome.err
    assert ("no `split` column" in outcome.err) == (not divided) == (not read_record(head).measured)
    assert f"{16 if divided else 32} triplets" in read_record(head).training_data
    assert str(tmp_path) not in (head / "README.md").read_text()
    outcome = rzoo_cli("train", "spn", "--data", table, "--model", head, "--tune-text", "false", "--out", better)
    assert outcome.status == 0, outcome.err
    assert read_record(better).baseline == "combiner.head"
