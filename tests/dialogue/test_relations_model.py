"""The bundled relations.objects on rooms that differ in one fact."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from small_rooms import BLUE, BROWN, RED, box, room

from indexing.rooms.generated.kinds import generate_rooms
from zoo.evaluation.rooms_witness import Witness
from zoo.methods.relations.answers import CLOSED_KINDS
from zoo.methods.relations.candidates import Forest, plant
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.retriever import RoomRetriever

DESK = box("desk", 0, 2, size=(1.4, 0.7, 0.75), rgb=BROWN)
WINDOW = box("window", 2.45, 0, 1, (0.1, 1.2, 1.2))
BED = box("bed", -1.5, 1.4, size=(1.5, 2, 0.6))


def chairs(count):
    return [box("chair", n * 0.7 - 2, -1) for n in range(count)]


def couch(rgb):
    return box("couch", 0, -2, size=(2, 0.9, 0.8), rgb=rgb)


def lamp(x, y, z):
    return box("lamp", x, y, z, (0.3, 0.3, 0.45))


def bin_at(x, y):
    return box("trash can", x, y, size=(0.3, 0.3, 0.4))


def picture(x, y):
    return box("picture", x, y, 1.3, (0.8, 0.05, 0.6))


def table(length):
    return box("table", size=(length, length / 2, 0.75))


@pytest.fixture(scope="module")
def built_in(relations):
    return RoomRetriever(relations, generate_rooms())


@pytest.fixture(scope="module")
def studies(relations):
    return RoomRetriever(
        relations,
        [
            room("a", DESK, couch(RED), WINDOW, *chairs(1), lamp(0, 2, 0.75)),
            room("b", DESK, couch(BLUE), *chairs(4), box("laptop", 0, 2, 0.75, (0.3, 0.3, 0.2))),
        ],
    )


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("a bed", [BED], [DESK]),
        ("a red sofa", [couch(RED)], [couch(BLUE)]),
        ("The couch was navy, I think.", [couch(BLUE)], [couch(RED)]),
        ("a blue couch and a red chair", [couch(BLUE), box("chair", rgb=RED)], [couch(RED), box("chair", rgb=BLUE)]),
        ("a couch that is not red", [couch(BLUE)], [couch(RED)]),
        ("a large long table", [table(2.8)], [table(0.7)]),
        ("a small table", [table(0.7)], [table(2.8)]),
        ("there are four chairs", chairs(4), chairs(2)),
        ("a desk and 2 chairs", [DESK, *chairs(2)], [DESK, *chairs(5)]),
        ("a lamp stands on the desk", [DESK, lamp(0, 2, 0.75)], [DESK, lamp(-2, -2, 0)]),
        ("on the desk is a lamp", [DESK, lamp(0, 2, 0.75)], [DESK, lamp(1, 2, 0)]),
        ("a bin beside the desk", [DESK, bin_at(0.95, 2)], [DESK, bin_at(-2, -2)]),
        ("a garbage can. it is under the desk.", [DESK, bin_at(0.2, 2)], [DESK, bin_at(2, 2)]),
        ("a painting above the bed", [BED, picture(-1.5, 2.45)], [BED, picture(1.9, 2.45)]),
        ("a desk, no window", [DESK], [DESK, WINDOW]),
        ("there aren't any windows", [DESK], [DESK, WINDOW]),
        ("a windowless room with a desk", [DESK], [DESK, WINDOW]),
        ("a bedroom without a desk or chairs", [BED], [BED, *chairs(1)]),
        ("a rde cuoch", [couch(RED)], [couch(BLUE)]),
        ("a harpsichord", [box("harpsichord")], [DESK]),  # a label that training never saw
    ],
)
def test_a_description_prefers_the_room_that_it_is_true_of(relations, text, right, wrong):
    scores = RoomRetriever(relations, [room("right", *right), room("wrong", *wrong)]).scores(text)
    assert scores[0] > scores[1] + 0.2


@pytest.mark.parametrize(
    ("kind", "subject", "reply", "best"),
    [
        ("exists", "window", "Yes", "a"),
        ("exists", "window", "nope", "b"),
        ("exists", "window", "I don't think so", "b"),
        ("count", "chair", "4", "b"),
        ("count", "chair", "just one", "a"),
        ("count", "chair", "three or four", "b"),
        ("colour", "couch", "dark blue", "b"),
        ("colour", "couch", "It's red, not blue", "a"),
        ("on", "desk", "a laptop", "b"),
        ("on", "desk", "There is a lamp on it.", "a"),
        ("beside", "window", "there isn't one", "b"),
        ("count", "chair", "Not sure, but the sofa is blue", "b"),
        ("colour", "desk", "no window", "b"),
    ],
)
def test_a_short_reply_is_read_with_its_question(studies, kind, subject, reply, best):
    before = Dialogue("a desk")
    gain = studies.scores(before.reply(reply, Question("", "", kind, subject))) - studies.scores(before)
    assert studies.ids[gain.argmax()] == best
    assert np.ptp(gain) > 0.5


@pytest.mark.parametrize("reply", ["don't know", "I dont knwo", "No idea, sorry.", "not sure if there is a window", ""])
def test_not_knowing_changes_nothing_but_the_question(built_in, reply):
    before = Dialogue("a bedroom")
    after = before.reply(reply, built_in.ask(before))
    np.testing.assert_allclose(built_in.scores(after), built_in.scores(before))
    assert built_in.ask(after).text != built_in.ask(before).text


def test_it_asks_about_what_separates_the_candidates_and_says_why(relations):
    retriever = RoomRetriever(relations, [room("a", DESK, couch(RED)), room("b", DESK, couch(BLUE))])
    question = retriever.ask("a desk")
    assert question.text == "What colour is the couch?"
    assert "“red” for 1" in question.reason and "“blue” for 1" in question.reason


def test_it_finds_rooms_after_a_wrong_answer(built_in):
    found = 0
    for target in built_in.rooms[:12]:
        dialogue = Dialogue(f"a {target.scene_type}")
        for turn in range(8):
            question = built_in.ask(dialogue)
            user = Witness(target, Random(turn), dont_know=0, wrong=turn == 0)
            dialogue = dialogue.reply(user.answer(question), question)
        found += built_in.rank(dialogue, 1)[0].id == target.id
    assert found >= 9


def test_word_order_is_repaired_only_in_a_garbled_text(studies):
    tokens, meant = studies.index.reader.tokens, "there is a brown chair next to the table in the corner of the room"
    assert tokens("there is a bronw chaiq corner to the tbale in the next of the room") == meant.split()
    assert tokens(swapped := "there is a brown chair corner to the table in the next of the room") == swapped.split()


def test_a_slip_that_makes_another_word_is_repaired_only_beside_other_slips(studies):
    tokens = studies.index.reader.tokens
    assert tokens("a chiar next to he table") == ["a", "chair", "next", "to", "the", "table"]
    assert tokens(clean := "a chair next to he table") == clean.split()


def test_not_next_to_the_window_denies_no_window(studies):
    assert not any(mention.denied for mention in studies.index.reader.read("a desk not next to the window").mentions)


def test_it_says_which_objects_matched(relations):
    retriever = RoomRetriever(relations, [room("a", lamp(-2, -2, 0), DESK, lamp(0, 2, 0.75), BED)])
    (hit,) = retriever.rank("a desk with a lamp on it, no bed")
    assert (hit.matched, hit.matched_labels) == ((1, 2), ("desk", "lamp"))


def test_one_pass_gives_the_sum_over_every_assignment(relations):
    index = RoomRetriever(relations, [room("a", DESK, *chairs(3), lamp(0, 2, 0.75), lamp(2, 2, 0))]).index
    nodes = plant(index.reader.read("a desk with a lamp. it is by a chair."))
    assert [node.parent for node in nodes] == [-1, 0, 0]

    def run(chosen):
        with torch.no_grad():
            return relations.matcher(Forest([chosen], index.reader), index.scene, index.objects)

    match, alone = run(nodes), [run([replace(node, parent=-1, depth=0)]) for node in nodes]
    extra = sum(each.scores.item() - np.log1p(each.fit.exp().sum().item()) for each in alone)
    found, unrelated = match.candidates, relations.matcher.unrelated.item()
    own = torch.cat([each.fit for each in alone]).tolist()
    ends = zip(found.slot_parent[found.pair_slot], found.pair_child, strict=True)
    together = dict(zip(ends, match.pair_fit.tolist(), strict=True))
    total = 0
    for root, *rest in product(*([None, *np.flatnonzero(found.cell == node)] for node in range(3))):
        pair = sum(unrelated if root is None else together.get((root, c), -np.inf) for c in rest if c is not None)
        total += np.exp(pair + sum(own[c] for c in (root, *rest) if c is not None))
    assert match.scores.item() == pytest.approx(np.log(total) + extra, abs=1e-4)


def test_a_score_depends_on_neither_the_scene_type_nor_the_other_rooms(relations, built_in):
    text = "a kitchen with a white fridge next to the stove"
    few = RoomRetriever(relations, [replace(each, scene_type="Gym") for each in built_in.rooms[:20]])
    np.testing.assert_allclose(few.scores(text), built_in.scores(text)[:20], atol=1e-4)


def test_the_longest_description_is_read_to_its_end(built_in):
    text = "a chair. " + "it is by a chair. " * 215
    assert built_in.rank(text + "a red treadmill", 3)
    gain = built_in.scores(text + "a piano") - built_in.scores(text)
    assert "piano" in {item.label for item in built_in.rooms[gain.argmax()].objects}


WORDS = "no not a the it is and or , . with on of next to two red desk chairs lamp bedroom wall stands yes one ? é 0"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join) | st.text(), st.sampled_from(CLOSED_KINDS))
def test_any_reply_gives_finite_scores(studies, reply, kind):
    dialogue = Dialogue(f"x {reply}").reply(reply, Question("", "", kind, "desk"))
    assert np.isfinite([hit.score for hit in studies.rank(dialogue)]).all()
    assert studies.ask(dialogue).text
