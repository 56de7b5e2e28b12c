import json

import pytest
from small_rooms import box, room, write_lines, write_rooms

from zoo.rooms.dialogue import MAX_CHARACTERS, Dialogue, without_doubts


@pytest.fixture
def rooms_cli(rzoo_cli, tmp_path):
    rooms = [room("a", box("bed"), box("window", 2)), room("b", box("bed")), room("c", box("couch"))]
    gallery = write_rooms(tmp_path / "rooms.jsonl", rooms)
    return lambda *arguments: rzoo_cli("rooms", "--gallery", gallery, *arguments)


def test_it_ranks_and_shows_the_next_question(rooms_cli):
    done = rooms_cli("--text", "a bed", "--json", "-k", 99)
    hits = json.loads(done.out)["relations.objects"]
    assert [hit["id"] for hit in hits][2:] == ["c"]
    assert hits[0]["matched"] == [{"id": 0, "label": "bed"}]
    assert "asks next" in done.err and "window" in done.err
    for reply, best in (("yes", "a"), ("no", "b")):
        assert best in rooms_cli("--text", "a bed", "--answer", reply, "-k", 1).out.split()


def test_a_file_of_queries_gives_a_line_each_and_its_answers_are_descriptions(rooms_cli, tmp_path):
    rows = [{"text": "a bed", "answers": ["a window"]}, {"text": "a couch"}]
    models = ["--model", "bm25.objects", "--model", "relations.objects"]
    done = rooms_cli("--queries", write_lines(tmp_path / "queries.jsonl", rows), *models, "--json", "-k", 1)
    best = [[hits[0]["id"] for hits in json.loads(line).values()] for line in done.out.splitlines()]
    assert best == [["a", "a"], ["c", "c"]]


def test_words_that_tell_nothing_get_a_notice(rooms_cli):
    assert "the order means nothing" in rooms_cli("--text", "ein Schlafzimmer").err


def test_the_bundled_dual_encoders_find_built_in_rooms(rzoo_cli):
    from indexing.rooms.generated.kinds import generate_rooms

    kinds = {each.id: each.scene_type for each in generate_rooms()}
    models = ["--model", "roma.objects", "--model", "ideal.objects"]
    done = rzoo_cli("rooms", *models, "--text", "a tub with a towel nearby", "--answer", "a toilet", "--json", "-k", 3)
    assert [kinds[hit["id"]] for hits in json.loads(done.out).values() for hit in hits] == ["Bathroom"] * 6
    assert "ideal.objects asks next" in done.err and "roma.objects asks" not in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--text", " "], "give --text"),
        (["--text", "x" * (MAX_CHARACTERS + 1)], "at most 4,000 characters"),
        (["--text", "a bed", *["--answer", "no"] * 51], "at most 50 answers"),
        (["--text", "a bed", "--model", "sum.siglip2"], "ranks images"),
        (["--text", "a bed", "--prompts", "prompts"], "for IDeal models"),
    ],
)
def test_bad_input_gets_one_line(rooms_cli, arguments, cause):
    done = rooms_cli(*arguments)
    assert done.status and cause in done.err and len(done.err.splitlines()) == 1


def test_a_bad_query_is_named_by_line_before_any_is_ranked(rooms_cli, tmp_path):
    done = rooms_cli("--queries", write_lines(tmp_path / "q.jsonl", [{"text": "a bed"}, {"answers": [1]}]))
    assert done.status and not done.out and "line 2" in done.err


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("I don’t know.", ""),
        ("A window? Not sure, but there is a bed.", "but there is a bed."),
        ("a piano of unknown make", "a piano of unknown make"),
        ("Hmm, no idea, sorry.", ""),
        ("no window", "no window"),
    ],
)
def test_only_the_doubt_is_taken_out_of_an_answer(answer, said):
    assert without_doubts(answer) == said


def test_undo_gives_back_the_dialogue():
    assert Dialogue("a bed").reply("a desk").undo() == Dialogue("a bed")
