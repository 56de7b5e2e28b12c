from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from indexing.errors import InputError
from indexing.rooms.gallery import open_rooms
from zoo.language_model import API_KEY_VARIABLE, Sampling, open_language_model, user_message
from zoo.methods.ideal.fusion import fuse
from zoo.methods.ideal.prompts import Prompts
from zoo.model import load_model
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.retriever import RoomRetriever


@pytest.fixture
def ideal(small_ideal, room_data):
    return RoomRetriever(load_model(small_ideal), list(open_rooms(room_data / "objects.jsonl"))[:10])


def with_threshold(retriever, threshold):
    routed = copy(retriever)
    routed.index = replace(retriever.index, threshold=threshold)
    return routed


def test_the_score_weighs_the_query_the_fused_answers_and_the_summary(ideal):
    texts = ["there is a bed.", "a door.", "a piano.", "a door."]
    query, *answers = ideal.model.encode_texts(texts)
    summary = ideal.model.encode_texts([" ".join(texts[:3])])[0]
    mixed = ideal.model.irr.weights @ np.stack([query, fuse(np.stack(answers), [False] * 3, query), summary])
    np.testing.assert_allclose(ideal.scores(Dialogue.of(texts[0], texts[1:])), ideal.index.base @ mixed, atol=1e-5)


def test_high_entropy_probes_and_low_entropy_explores(ideal):
    probe, explore = (with_threshold(ideal, beta).ask("a sofa by the door") for beta in (-1, 3))
    assert (probe.kind, explore.kind) == ("probe", "explore")
    assert "the sofa and the door" in probe.text
    assert "entropy" in probe.reason and "entropy" in explore.reason


def test_it_moves_on_after_two_probes_or_a_shrug(ideal):
    probing = with_threshold(ideal, -1)
    dialogue = probing.converse("a bed", ["a door", "a desk", "a piano", "no idea", "a stove"])
    assert [turn.question.kind for turn in dialogue.turns] == ["probe", "probe", "explore", "probe", "explore"]
    assert dialogue.turns[2].question.text != dialogue.turns[4].question.text


def test_not_knowing_changes_nothing_and_a_denial_counts_against(ideal):
    before = ideal.scores("a door")
    np.testing.assert_allclose(ideal.scores(ideal.converse("a door", ["I don't know", "yes"])), before)
    for denial in ("no piano", "There isn't a piano."):
        assert (ideal.scores(Dialogue.of("a door", [denial])) - before).argmin() == 0


def test_a_language_model_words_the_probe_and_summarises_in_two_calls(ideal, chat_server, tmp_path):
    (tmp_path / "summary_objects.txt").write_text("LIST $notes")
    (tmp_path / "summary.txt").write_text("SUM $objects")
    replies = {"LIST": "piano", "SUM": "there is a piano."}
    chat_server.reply = lambda messages: replies.get(messages[-1]["content"].split()[0], "What is near it?")
    ideal.model.use_language_model(open_language_model(chat_server.name), tmp_path)
    dialogue = with_threshold(ideal, -1).converse("a door", ["a $wall"])
    assert dialogue.turns[0].question.text == "What is near it?"
    assert ideal.rank(dialogue)[0].id == "scene0000_00"
    sent = [request["messages"][-1]["content"] for request in chat_server.requests]
    assert sent[1:] == ["LIST a door. a $wall.", "SUM piano"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("probe.txt", "$room", r"uses \$room"), ("probes.txt", "x", "not one of"), ("probe.txt", " ", "is empty")],
)
def test_a_faulty_prompt_file_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        Prompts(tmp_path)


def test_an_endpoint_gets_only_the_key_that_is_meant_for_it(chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "other")
    monkeypatch.delenv(API_KEY_VARIABLE, raising=False)
    open_language_model(chat_server.name).chat([[user_message("hi")]], Sampling())
    monkeypatch.setenv(API_KEY_VARIABLE, "ours")
    open_language_model(chat_server.name).chat([[user_message("hi")]], Sampling(seed=3))
    assert chat_server.keys == [None, "Bearer ours"]
    assert chat_server.requests[1].items() >= {"model": "small", "seed": 3, "temperature": 0.7}.items()


@pytest.mark.parametrize(("status", "reply", "cause"), [(401, "x", API_KEY_VARIABLE), (200, None, "chat completion")])
def test_a_failure_is_never_taken_for_an_answer(chat_server, status, reply, cause):
    chat_server.status, chat_server.reply = status, reply
    with pytest.raises(InputError, match=cause):
        open_language_model(chat_server.name).chat([[user_message("hi")]], Sampling())


def test_a_local_model_repeats_its_replies_for_a_seed(room_bert, tmp_path):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(room_bert)
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    tokenizer.save_pretrained(tmp_path)
    config = transformers.GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, eos_token_id=None)
    transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path)
    model, chats = open_language_model(str(tmp_path)), [[user_message("a bed")], [user_message("there is a door")]]
    first, again, other = (model.chat(chats, Sampling(max_new_tokens=8, seed=seed)) for seed in (0, 0, 1))
    assert first == again != other
    assert len(first) == 2 and all(first)
