"""The shipped weights, on the built-in gallery's shipped vectors."""

from dataclasses import replace

import pytest

import rzoo
from training.recipe import configure
from zoo.datasets import open_dataset
from zoo.datasets.openmoji import split_of
from zoo.evaluation.live import evaluate_model
from zoo.registry import records

HEADS = ("combiner.siglip2", "combiner-spn.siglip2")


def test_no_emoji_of_val_is_named_in_training():
    train, val = (open_dataset("openmoji", None, split) for split in ("train", "val"))
    assert {triplet.target for triplet in val.triplets}.isdisjoint(train.ids)
    assert split_of("woman farmer dark skin tone") == split_of("man farmer")


@pytest.mark.parametrize("name", HEADS)
def test_a_head_was_trained_by_its_recipe_and_recorded_above_the_sum(name):
    record, plain = records()[name], records()["sum.siglip2"]
    recipe, trained = configure(name, {})[1].as_json(), record.training["settings"]
    assert {key for key in trained if trained[key] != recipe[key]} <= {"data", "precision"}
    assert [scores.benchmark for scores in record.measured] == ["myntra val", "openmoji val"]
    for ours, baseline in zip(record.measured, plain.measured, strict=True):
        assert all(ours.metrics[key] >= baseline.metrics[key] for key in baseline.metrics)


def test_both_heads_beat_the_sum_on_held_out_emoji():
    val = open_dataset("openmoji")
    sample = replace(val, triplets=val.triplets[::4])
    plain, *heads = (evaluate_model(rzoo.load_model(name), sample).metrics for name in ("sum.siglip2", *HEADS))
    assert all(head[key] >= plain[key] for head in heads for key in ("R@1", "R@10"))
