import json
from collections import Counter
from random import Random

import pytest
import small_rooms

from indexing.rooms.generated.kinds import generate_rooms
from zoo.evaluation.corruptions import CORRUPTIONS, corrupt
from zoo.evaluation.rooms import RoomOptions, evaluate_rooms, room_queries
from zoo.evaluation.rooms_witness import Witness
from zoo.methods.ideal.dialogue import Interactive
from zoo.registry import find_record
from zoo.rooms.dialogue import Question, without_doubts

TEXT = "there is a brown wooden table next to the window and it has four black chairs around it in this room"


def evaluate(root, model="bm25.objects", split="val", **options):
    return evaluate_rooms("scanrefer", root, split, model, RoomOptions(**options))


@pytest.mark.parametrize("dataset", ["scanrefer", "nr3d", "sr3d", "scenedepict"])
def test_eval_reads_each_data_set_and_says_that_labels_were_used(rzoo_cli, room_data, dataset):
    done = rzoo_cli("eval", dataset, room_data, "--split", "val", "--model", "bm25.objects", "--json")
    assert json.loads(done.out)["bm25.objects"].items() >= {"R@1": 100, "R@5": 100, "R@10": 100, "Rsum": 300}.items()
    assert "10 rooms" in done.err and "not comparable" in done.err


def test_compare_gives_scores_by_round(rzoo_cli, room_data):
    options = ["scanrefer", room_data, "--answers", "simulated", "--rounds", 2, "--corrupt"]
    compared = rzoo_cli("compare", *options, "--model", "bm25.objects", "--model", "relations.objects")
    assert "paired bootstrap" in compared.out and "not comparable" in compared.out
    scores = json.loads(rzoo_cli("eval", *options, "--json").out)["relations.objects"]
    assert scores["round 0 R@1"] <= scores["round 2 R@1"] == scores["R@1"]


def test_the_queries_are_the_ten_longest_padded_with_the_last(room_data, tmp_path):
    rows = small_rooms.descriptions("val")[:15]
    (tmp_path / "few.json").write_text(json.dumps([{"scene_id": key, "description": text} for key, text in rows]))
    asked = room_queries("scanrefer", tmp_path / "few.json", "val", RoomOptions(rooms=room_data / "objects.jsonl"))
    assert [text.count(" here") for text in asked.queries] == [*range(11, 1, -1), 2, 1, *[0] * 8]


def test_every_model_meets_the_same_further_descriptions(room_data, relations):
    first, second = (evaluate(room_data, model, answers="descriptions") for model in ("bm25.objects", relations))
    assert first.answers == second.answers != evaluate(room_data, answers="descriptions", seed=1).answers
    assert all(len({query, *answers}) == 6 for query, answers in zip(first.queries, first.answers, strict=True))


@pytest.mark.parametrize("control", Interactive.controls)
def test_each_control_runs_on_a_plain_dual_encoder(room_data, small_ideal, control):
    done = evaluate(room_data, str(small_ideal / "base"), answers="simulated", rounds=1, control=control)
    kinds = {dialogue.turns[0].question.kind for dialogue in done.dialogues}
    assert done.metrics["R@5"] > 60 and control in done.protocol
    assert not control.startswith("always-") or kinds == {control.removeprefix("always-")}


@pytest.mark.parametrize("memory", ["coarse", "fine"])
def test_a_language_model_answers_from_its_memory_and_is_asked_once(room_data, chat_server, tmp_path, memory):
    one_room = small_rooms.write_rooms(tmp_path / "one.jsonl", [small_rooms.room("scene0100_00")])
    chat_server.reply = lambda messages: "an answer" if messages[0]["role"] == "system" else "an expansion"
    options = {"answers": memory, "rounds": 2, "language_model": chat_server.name, "rooms": one_room}
    assert evaluate(room_data, **options).answers == [["an answer"] * 2] * 10
    last, calls = chat_server.requests[-1]["messages"], len(chat_server.requests)
    assert [message["role"] for message in last] == ["system", "user", "assistant", "user"]
    assert last[0]["content"].count("piano") == (1 if memory == "coarse" else 6)
    assert evaluate(room_data, **options) and len(chat_server.requests) == calls


def test_the_whole_memory_control_needs_no_language_model(room_data, tmp_path):
    rows = [
        {"scene_id": key, "description": t, "memory": f"all of {key}"} for key, t in small_rooms.descriptions("val")
    ]
    memory = small_rooms.write_lines(tmp_path / "memory.jsonl", rows)
    done = evaluate(room_data, answers="fine", control="whole-memory", memory=memory)
    assert done.answers == [[f"all of {key}"] for key in done.groups]
    assert "whole memory" in done.protocol and "language model" not in done.protocol


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--answers", "fine"], "needs --language-model"),
        (["--answers", "yes"], "choose from"),
        (["--control", "mean"], "needs --answers"),
        (["--answers", "simulated", "--control", "mean"], "has no control 'mean'"),
        (["--rounds", 0], "from 1 to 50"),
        (["--split", "nope"], "no split"),
    ],
)
def test_a_wrong_option_is_named(rzoo_cli, room_data, options, cause):
    done = rzoo_cli("eval", "scanrefer", room_data, *options)
    assert done.status and cause in done.err


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_each_corruption_alters_a_tenth_of_the_words(name):
    words = TEXT.split()
    CORRUPTIONS[name](words, Random(1))
    assert words != TEXT.split()
    assert len(words) - len(TEXT.split()) == {"word insertion": 2, "word deletion": -2}.get(name, 0)
    assert (Counter(words) - Counter(TEXT.split())).total() <= 2


def test_corruption_is_seeded_and_leaves_something():
    assert len(CORRUPTIONS) == 8
    assert corrupt(TEXT, Random(0)) == corrupt(TEXT, Random(0)) != corrupt(TEXT, Random(1))
    assert all(corrupt(text, Random(seed)) for text in ("a", "ab", "é ü") for seed in range(50))


def test_the_simulated_user_shrugs_one_time_in_five_and_errs_one_in_ten():
    user = Witness(small_rooms.room("a", small_rooms.box("bed")), Random(0))
    answers = [user.answer(Question("", "", "exists", "bed")) for _ in range(4000)]
    assert sum(not without_doubts(answer) for answer in answers) == pytest.approx(800, abs=70)
    assert sum(answer.startswith("Yes") for answer in answers) == pytest.approx(2800, abs=80)


def test_the_simulated_user_gives_one_fact_at_a_time():
    for room in generate_rooms()[:40]:
        answer = Witness(room, Random(room.id)).answer(Question("", "", "explore"))
        assert answer.count(".") == 1 and " and " not in answer


def test_the_bundled_matcher_still_scores_what_its_card_says(shared, relations):
    measured = find_record("relations.objects").measured[0].metrics
    assert evaluate(shared / "data/rooms", relations).metrics == pytest.approx(measured, abs=0.5)
    assert measured["R@1"] >= 25
