import json
from dataclasses import replace

import numpy as np
import pytest
from made_scans import write_scan

from indexing.rooms.gallery import holds_rooms, open_rooms
from indexing.rooms.room import Room
from zoo.methods.views import encoding
from zoo.methods.views.phrases import split_passages, split_phrases
from zoo.model import load_model
from zoo.registry import find_record
from zoo.rooms.retriever import RoomRetriever


@pytest.fixture(scope="module")
def tiny(tiny_backbone):
    return load_model(replace(find_record("views.siglip2"), backbone=tiny_backbone), exact=True)


@pytest.fixture(scope="module")
def built_in():
    return RoomRetriever(load_model("views.siglip2"), open_rooms())


@pytest.mark.parametrize(
    ("text", "named", "denied"),
    [
        ("The RED couch is to the left of a small round table.", ["red couch", "small round table"], []),
        ("A bed, but no window or desk. A lamp too", ["bed", "lamp"], ["window", "desk"]),
        ("a kitchen without a stove", ["kitchen"], ["stove"]),
        ("There isn't a TV, and it doesn't have any plants", [], ["tv", "plants"]),
        ("No, a piano", ["piano"], []),
        ("the chair is not near the door", ["chair", "door"], []),
    ],
)
def test_phrases(text, named, denied):
    assert split_phrases(text) == (named, denied)


def test_a_long_text_loses_no_word():
    text = "One short sentence. " * 30 + "word " * 130
    passages = split_passages(text)
    assert " ".join(passages).split() == text.split()
    assert max(len(passage.split()) for passage in passages) <= 48


def test_a_bad_scan_is_named_and_a_moved_one_is_not_drawn_again(tiny, tmp_path, caplog, monkeypatch):
    write_scan(tmp_path / "good.ply")
    (tmp_path / "bad.ply").write_text("nonsense")
    first = RoomRetriever(tiny, open_rooms(tmp_path))
    assert first.ids == ["good.ply"]
    assert "Skipped bad.ply: it has no PLY header" in caplog.text
    monkeypatch.setattr(encoding, "_pixels", None)
    moved = RoomRetriever(tiny, open_rooms((tmp_path / "good.ply").rename(tmp_path / "moved.ply")))
    assert moved.scores("a bed") == pytest.approx(first.scores("a bed"))


def test_a_visitor_s_scan_changes_no_other_score_and_leaves_nothing_on_disk(tiny, tmp_path, empty_cache):
    shared = RoomRetriever(tiny, open_rooms().rooms[:2])
    before = shared.scores("a bed")
    files = {path: path.read_bytes() for path in empty_cache.rglob("*") if path.is_file()}
    mine = shared.with_rooms([Room("mine", scan=write_scan(tmp_path / "mine.ply"), private=True)])
    assert mine.ids == [*shared.ids, "mine"]
    assert mine.scores("a bed")[:2] == pytest.approx(before, abs=1e-5)
    assert {path: path.read_bytes() for path in empty_cache.rglob("*") if path.is_file()} == files


@pytest.mark.parametrize("text", ["?!", "no window", "the", "寝室", "lamp " * 700])
def test_any_text_gets_finite_scores(tiny, text):
    assert np.isfinite(RoomRetriever(tiny, open_rooms().rooms[:2]).scores(text)).all()


def test_the_built_in_rooms_come_with_current_vectors(built_in, monkeypatch):
    encoder, rooms = built_in.model.backbone.images, open_rooms().rooms
    fresh = encoder.encode(encoding._pixels(rooms[0], encoder)[:3]).astype(np.float32)
    monkeypatch.setattr(encoding, "_pixels", None)
    shipped = encoding.view_vectors(rooms, encoder)[0][:3]
    assert ((fresh * shipped).sum(1) / np.linalg.norm(fresh, axis=1) / np.linalg.norm(shipped, axis=1)).min() > 0.98


@pytest.mark.parametrize(
    ("text", "label"), [("a toilet next to a bathtub", "toilet"), ("a pool table", "pool table"), ("a bed", "bed")]
)
def test_the_encoder_recognises_the_furniture(built_in, text, label):
    for hit in built_in.rank(text, 3):
        assert label in {thing.label for thing in open_rooms()[hit.id].objects}


def test_the_command_line_ranks_a_folder_of_scans(rzoo_cli, tmp_path):
    for kind in ("Bathroom", "Bedroom"):
        write_scan(tmp_path / f"{kind}.ply", kind, 30_000)
    (tmp_path / "raw.bin").write_bytes(b"0000")
    assert holds_rooms(tmp_path)
    outcome = rzoo_cli("rooms", "--gallery", tmp_path, "--model", "views.siglip2", "--text", "a bed", "--json")
    assert outcome.status == 0
    assert "raw.bin" in outcome.err
    assert [hit["id"] for hit in json.loads(outcome.out)["views.siglip2"]] == ["Bedroom.ply", "Bathroom.ply"]


def test_pictures_with_a_stray_array_are_not_rooms(pictures):
    np.save(pictures / "features.npy", np.zeros(3))
    assert not holds_rooms(pictures)
