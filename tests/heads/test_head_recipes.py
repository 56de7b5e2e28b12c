import json
import shutil

import numpy as np
import pytest
import torch
from tiny_models import write_dataset
from torch import nn

import rzoo
from indexing.errors import InputError
from training.heads import bundled
from training.heads.catalogue import read_catalogue
from training.heads.standardised import Standardised
from training.heads.start import starting_head
from training.heads.task import HeadTask
from training.recipe import configure
from training.task import Batch
from zoo.checkpoint import read_record
from zoo.compute import Compute
from zoo.datasets import open_dataset

SMALL = {"epochs": 2, "epoch_steps": 15, "batch_size": 16, "config": {"projection_width": 32, "hidden_width": 32}}


def options(settings):
    return [f"--{key}={json.dumps(value)}" for key, value in settings.items()]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Four brands of one item in four colours, with Flickr8k's layout beside them."""
    root = write_dataset(tmp_path_factory.mktemp("data") / "shop", "fashioniq")
    files = sorted((root / "images").iterdir())
    rows = [f"{file.stem},Brand{file.stem.split('-')[1]} cap,{file.stem.split('-')[2]}\n" for file in files]
    (root / "styles.csv").write_text("id,productDisplayName,baseColour\n" + "".join(rows))
    shutil.copytree(root / "images", root.parent / "flickr8k/Flicker8k_Dataset")
    (lists := root.parent / "flickr8k/Flickr8k_text").mkdir()
    (lists / "Flickr_8k.trainImages.txt").write_text("\n".join(file.name for file in files[:6]))
    (lists / "Flickr8k.token.txt").write_text("".join(f"{file.name}#0\tA photo of {file.stem} .\n" for file in files))
    return root


@pytest.fixture
def small(data, tiny_sum, monkeypatch):
    """Settings for the tiny backbone, which has no shipped vectors of the emoji."""
    monkeypatch.setattr(bundled, "open_dataset", lambda name, _=None, split="val": stand_in(name, data, split))
    return SMALL | {"data": data, "model": tiny_sum, "traits": ["baseColour"], "openmoji_share": 0}


def stand_in(name, data, split):
    return open_dataset("fashioniq", data, "train" if name == "openmoji" else split)


def test_the_pair_trains_for_the_same_steps_and_records_its_scores(small, data, tmp_path):
    spn, twin = (
        read_record(rzoo.train(name, **small, out=tmp_path / name))
        for name in ("combiner-spn.siglip2", "combiner.siglip2")
    )
    assert spn.training["steps"] == twin.training["steps"] == 30 and spn.baseline == twin.name
    assert spn.training_data.startswith("16 triplets and 48 generated triplets over 16 training pictures")
    assert twin.training_data.startswith("16 triplets over 16") and "Flickr8k (Hodosh" in twin.training_data
    from zoo.evaluation.live import evaluate_model

    stored = evaluate_model(rzoo.load_model(tmp_path / spn.name), open_dataset("fashioniq", data)).metrics
    assert spn.measured[0].metrics["R@1"] == pytest.approx(stored["R@1"], abs=0.01)
    assert str(data.parent) not in (tmp_path / spn.name / "README.md").read_text()


def test_the_sum_keeps_its_best_weight(small, tmp_path):
    given = {key: small[key] for key in ("data", "model")}
    record = read_record(rzoo.train("sum.siglip2", **given, text_weights=[0.01, 100], out=tmp_path / "sum"))
    recalls = record.training["R@10 by text weight"]
    assert len(set(recalls.values())) == 2 and recalls[str(record.config["text_weight"])] == max(recalls.values())


def test_held_out_brands_are_scored_and_never_trained_on(small, data, tmp_path):
    _, settings = configure("combiner-spn.siglip2", small | {"held_out": ["brand3"]})
    catalogue = read_catalogue(open_dataset("fashioniq", data, "train"), data, settings, 1)
    (source,), held = catalogue.sources, set(catalogue.held_out.ids)
    assert len(held) == 4 and len(source.pictures) == 12 and held.isdisjoint(source.pictures.ids)
    for triplet in source.generated:
        (_, brand, _), (_, same, colour) = (
            source.pictures.ids[row].split("-") for row in (triplet.reference, triplet.target)
        )
        assert brand == same and all(colour in text for text in triplet.texts)
    record = read_record(rzoo.train("combiner-spn.siglip2", **small, held_out=["brand3"], out=tmp_path / "run"))
    assert "held-out R@10" in record.training["epochs"][0] and not record.measured
    with pytest.raises(InputError, match="the brand 'nobody'"):
        rzoo.train("combiner.siglip2", **small, held_out=["nobody"], out=tmp_path / "other")


def test_the_second_stage_adds_positives_and_ranks_the_bank_without_the_reference(small, data):
    _, settings = configure("combiner-spn.siglip2", small | {"anchor": 0, "first_stage": 1})
    sources = read_catalogue(open_dataset("fashioniq", data, "train"), data, settings, 1).sources
    task = HeadTask(starting_head(settings, Compute()), sources, settings).eval()
    batch = Batch(np.arange(0, len(task), 5), np.random.default_rng(0).random(len(task) // 5), epoch=1)
    places = (batch.rows + batch.draws) / len(task)
    rows, texts = task._draw(places, True)
    assert task._draw(places, False)[0].max() < len(sources[0].annotated) <= rows.max()
    references, targets = task.triplets.references[rows], torch.from_numpy(task.triplets.targets[rows])
    scores = task.model.compose(task.features[references], texts) @ task.model.from_images(task.features).T
    scores[np.arange(len(rows)), references] = -torch.inf
    assert task(batch).item() == pytest.approx(nn.functional.cross_entropy(scores / settings.tau, targets).item(), 1e-3)


@pytest.mark.parametrize("trained", [False, True])
def test_standardising_folds_away(trained):
    layer, samples = nn.Linear(6, 3), torch.randn(50, 6) * 0.3 + 2
    before = layer(samples)
    wrapped = Standardised(layer, samples, 1.0, trained).eval()
    during = wrapped(samples)
    assert torch.allclose(wrapped.folded()(samples), during, atol=1e-4)
    assert torch.allclose(before, during, atol=1e-4) == trained


def test_adapting_teaches_a_random_backbone_the_colours(rzoo_cli, shop, tiny_sum, tmp_path):
    names = sorted(file.name for file in shop.iterdir())
    (table := tmp_path / "titles.csv").write_text(
        "image,title\n" + "".join(f"{n},{n[:-4].replace('-', ' ')}\n" for n in names)
    )
    settings = options(SMALL | {"epoch_steps": 100, "lr": 0.01, "anchor": 0, "noise": 0})
    done = rzoo_cli("adapt", shop, "--model", tiny_sum, "--captions", table, "--out", tmp_path / "run", *settings)
    assert done.status == 0, done.err

    def hits(name):
        model, gallery = rzoo.load_model(name), rzoo.open_gallery(shop)
        asked = [(n, colour) for n in names for colour in ("red", "green", "blue") if not n.startswith(colour)]
        return np.mean([rzoo.search(model, gallery, shop / n, f"make it {c}")[0].id.startswith(c) for n, c in asked])

    assert hits(done.out.strip()) > hits(tiny_sum) + 0.2


def test_adapt_needs_only_a_folder_and_can_go_on_from_a_head(rzoo_cli, pictures, tiny_sum, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = rzoo_cli("adapt", pictures, "--model", tiny_sum, *options(SMALL))
    assert first.status == 0 and first.out.strip() == "runs/adapted-pictures", first.err
    assert "already trained" in rzoo_cli("adapt", pictures, "--model", tiny_sum, *options(SMALL)).err
    second = rzoo_cli("adapt", pictures, "--model", first.out.strip(), "--out", "more", "--lr", 0, *options(SMALL))
    before, after = (rzoo.load_model(run.out.strip()) for run in (first, second))
    assert after.record.baseline == before.record.name and "12 pictures of pictures" in after.record.training_data
    query = torch.randn(2, 16), ["make it red", "a hat"]
    assert torch.allclose(before.compose(*query), after.compose(*query), atol=5e-3)


def test_adapt_names_what_is_wrong(rzoo_cli, pictures, tiny_sum, tmp_path):
    def fault(*arguments):
        outcome = rzoo_cli("adapt", *arguments, "--out", tmp_path / "run")
        assert outcome.status == 1 and not (tmp_path / "run").exists()
        return outcome.err

    assert "no gallery" in fault(tmp_path / "absent", "--model", tiny_sum)
    assert "ranks rooms" in fault(pictures, "--model", "bm25.objects")
    assert "did you mean epochs" in fault(pictures, "--epoch", 3)
    (table := tmp_path / "titles.csv").write_text("image,title\n0.png,Untitled\n1.png,Study\n")
    assert "just one trait" in fault(pictures, "--model", tiny_sum, "--captions", table)
