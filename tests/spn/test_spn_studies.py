import json
from xml.etree import ElementTree

import pytest

from zoo.checkpoint import read_record


def results_of(out):
    plotted = " ".join(ElementTree.parse(out / "plot.svg").getroot().itertext())
    results = json.loads((out / "results.json").read_text())
    assert all(arm in plotted for arm in results["arms"])
    return results


def first_loss(run):
    return read_record(run).training["epochs"][0]["loss"]


def test_the_loss_of_each_negative_type_is_the_mean_of_its_parts(trained, tiny_backbone):
    small = "--dataset", "fashioniq", "--repeats", 1, "--max-steps", 1, "--dropout", "false"
    out = trained("negative-types.small", "study", "--backbone", tiny_backbone, *small)
    assert len(results_of(out)["arms"]) == 15
    losses = {kind: first_loss(out / f"{kind}-seed-42") for kind in range(1, 16)}
    assert len({losses[bit] for bit in (1, 2, 4, 8)}) == 4
    for kind, loss in losses.items():
        parts = [losses[bit] for bit in (1, 2, 4, 8) if kind & bit]
        assert loss == pytest.approx(sum(parts) / len(parts), rel=1e-4)


def test_a_study_grows_without_training_its_finished_runs_again(trained, tiny_backbone):
    out = trained("negative-types", "study", "--backbone", tiny_backbone, "--types", 4)
    written = (out / "4-seed-42/model.safetensors").stat().st_mtime_ns
    trained("negative-types", "study", "--backbone", tiny_backbone, "--types", "4,10", "--repeats", 2)
    assert (out / "4-seed-42/model.safetensors").stat().st_mtime_ns == written
    assert {arm: len(runs) for arm, runs in results_of(out)["arms"].items()} == {"4: target": 2, "10: text + query": 2}


class Rewriter:
    name = "rewriter"

    def chat(self, chats, sampling):
        prompts = [chat[0]["content"] for chat in chats]
        return [f"Sure: {'make it' if 'Person:' in text else 'please'} {text.rpartition(': ')[2]}" for text in prompts]


@pytest.mark.parametrize("recipe", ["text-styles", "text-styles.small"])
def test_the_text_study_words_the_same_pairs_in_three_ways(recipe, trained, start, roots, tmp_path, monkeypatch):
    monkeypatch.setattr("training.triplets.generate.open_language_model", lambda *_: Rewriter())
    names = [file.stem for file in (roots["fashioniq"] / "images").iterdir()]
    captions = tmp_path / "captions.json"
    captions.write_text(json.dumps([{"image_id": name, "caption": name.split("-")[2]} for name in names]))
    small = "--dataset", "fashioniq", "--repeats", 1, "--window", "none"
    out = trained(recipe, "study", "--model", start, "--captions", captions, *small)
    results = results_of(out)
    assert list(results["arms"]) == ["template", "rewritten", "in-context"] and results["start"] and results["samples"]
    for sample in results["samples"]:
        assert sample["rewritten"] == f"please {sample['template']}"
        assert sample["in-context"] == f"make it {sample['template']}"
    assert len({first_loss(out / f"{style}-seed-42") for style in results["arms"]}) == 3
    with pytest.raises(AssertionError, match="choose another --out"):
        trained(recipe, "study", "--model", start, "--captions", captions, *small, "--keep", 9)
