import json

import numpy as np
import pytest
import small_rooms

import rzoo
from indexing.errors import InputError
from training.recipe import configure
from training.rooms.corpus import corpus_for
from zoo.datasets.rooms import is_development
from zoo.evaluation.rooms import RoomOptions, evaluate_rooms
from zoo.registry import find_record


def recall(room_data, run, **options):
    return evaluate_rooms("scanrefer", room_data, "val", str(run), RoomOptions(**options))


def test_both_stages_of_ideal_learn(small_ideal, room_data):
    assert [find_record(run).architecture for run in (small_ideal / "base", small_ideal)] == ["roma", "ideal"]
    assert recall(room_data, small_ideal / "base").metrics["R@1"] >= 70
    assert recall(room_data, small_ideal).metrics["R@1"] >= 70


@pytest.mark.parametrize("recipe", ["roma", "vse"])
def test_the_papers_recipes_take_the_authors_patch_features(train_small, room_data, tmp_path, recipe):
    random = np.random.default_rng(0)
    kinds = random.normal(size=(10, 1, 24))
    for split in ("train", "val"):
        np.save(tmp_path / f"pt2vec_200_random_{split}.npy", kinds + 0.1 * random.normal(size=(10, 7, 24)))
    run = train_small(recipe, rooms=tmp_path / "pt2vec_200_random_train.npy", epochs=2, visits=40)
    scored = recall(
        room_data, run, rooms=tmp_path / "pt2vec_200_random_val.npy", answers="descriptions", rounds=1, control="irr"
    )
    assert scored.metrics["R@1"] >= 40  # chance is 10
    assert not scored.note  # no label was used
    with pytest.raises(InputError, match="precomputed features"):
        recall(room_data, run)


def test_iat_takes_its_texts_from_a_language_model(train_small, small_ideal, chat_server):
    train_small("ideal", init=str(small_ideal / "base"), language_model=chat_server.name, longest=1, max_steps=2)
    assert len(chat_server.requests) == 10 * (1 + 1 + 3)  # a probe, its answer, and three exploring answers
    assert {request["temperature"] for request in chat_server.requests} == {1.0}


def test_iat_takes_its_texts_from_a_file_that_covers_every_room(train_small, small_ideal, tmp_path):
    rows = [{"scene_id": key, "description": text} for key, text in small_rooms.descriptions("train")]
    start = {"init": str(small_ideal / "base"), "max_steps": 2}
    run = train_small("ideal", tuning_texts=small_rooms.write_lines(tmp_path / "all.jsonl", rows), **start)
    assert find_record(run).config["irr"]["threshold"] == 2.0
    with pytest.raises(InputError, match="no text for 1 rooms"):
        train_small("ideal", tuning_texts=small_rooms.write_lines(tmp_path / "most.jsonl", rows[12:]), **start)


def test_the_relation_matcher_trains_and_names_its_data(room_data, tmp_path):
    settings = {"batch_size": 10, "max_steps": 4, "generated_rooms": 4, "english": None}
    run = rzoo.train("relations.objects", data=room_data, out=tmp_path, **settings)
    assert recall(room_data, run).metrics["R@1"] >= 90
    assert "ScanNet" in (card := (run / "README.md").read_text()) and "Non-commercial" in card


def test_training_sees_neither_val_nor_held_out_rooms(room_data, tmp_path):
    rows = [*small_rooms.descriptions("train"), *small_rooms.descriptions("val")]
    records = [{"scene_id": key, "description": text} for key, text in rows]
    (tmp_path / "ScanRefer_filtered_train.json").write_text(json.dumps(records))
    given = {"data": tmp_path, "rooms": room_data / "objects.jsonl", "generated_rooms": 0, "hold_out": True}
    train = {key for key, _ in small_rooms.descriptions("train")}
    kept = set(corpus_for(configure("roma.objects", given)[1]).rooms)
    assert kept == {key for key in train if not is_development(key)} < train
    assert all(is_development(key) == is_development(key.replace("_00", "_01")) for key in train)


def test_the_bundled_pair_had_the_same_data_and_steps():
    roma, ideal = find_record("roma.objects"), find_record("ideal.objects")
    assert (roma.backbone, roma.training_data) == (ideal.backbone, ideal.training_data)
    assert roma.training["steps"] == ideal.training["steps"]
    assert roma.training["settings"]["base_epochs"] == ideal.training["settings"]["base_epochs"]
