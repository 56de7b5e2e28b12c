import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import rzoo
from indexing.index import build_index
from indexing.store import VectorStore
from zoo.image_encoder import ImageEncoder


def test_search_prints_one_line_a_query_without_the_reference_or_its_copies(rzoo_cli, pictures, tiny_sum, tmp_path):
    shutil.copy(pictures / "3.png", pictures / "copy of 3.png")
    lines = [{"image": "pictures\\3.png", "text": "in red"}, {"text": "a cat"}, {"Image": str(pictures / "4.png")}]
    (tmp_path / "queries.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)), encoding="utf-8")
    done = rzoo_cli(
        "search",
        "--gallery",
        pictures,
        "--model",
        tiny_sum,
        "--queries",
        tmp_path / "queries.jsonl",
        "-k",
        99,
        "--json",
    )
    rankings = [json.loads(line)[tiny_sum] for line in done.out.splitlines()]
    assert [len(ranking) for ranking in rankings] == [11, 13, 12]
    assert {"3.png", "copy of 3.png"}.isdisjoint(hit["id"] for hit in rankings[0])
    scores = [hit["score"] for hit in rankings[0]]
    assert scores == sorted(scores, reverse=True)
    hits = rzoo.search(rzoo.load_model(tiny_sum), rzoo.open_gallery(pictures), pictures / "3.png", "in red", k=99)
    assert [hit.id for hit in hits] == [hit["id"] for hit in rankings[0]]


def test_index_names_a_bad_file_and_succeeds(rzoo_cli, pictures, tiny_sum):
    (pictures / "bad.jpg").write_bytes(b"")
    done = rzoo_cli("index", pictures, "--model", tiny_sum)
    assert (done.status, done.out) == (0, "12 images indexed for sum.tiny\n")
    assert "bad.jpg: the file is empty" in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search"], "give --image, --text or both"),
        (["search", "--image", "nowhere.png"], "no image file nowhere.png"),
        (["search", "--text", "x", "--model", "sum.siglip"], "did you mean sum.siglip2"),
        (["search", "--text", "x", "--gallery", "nowhere"], "no gallery 'nowhere'"),
        (["search", "--text", "x", "-k", "0"], "-k"),
        (["search", "--text", "x", "--device", "warp"], "cannot use the device 'warp'"),
        (["search", "--text", "x", "--model", "bm25.objects"], "ranks rooms"),
        (["search", "--text", "x" * 30_000], "the limit is 20,000"),
        (["search", "--queries", "nowhere.jsonl"], "nowhere.jsonl: No such file"),
        (["fly"], "No such command"),
    ],
)
def test_bad_input_is_one_line_naming_the_cause(rzoo_cli, arguments, cause):
    done = rzoo_cli(*arguments)
    assert done.status != 0 and done.out == ""
    assert cause in done.err and done.err.count("\n") == 1


def test_a_long_text_is_cut_with_a_notice(rzoo_cli, pictures, tiny_sum):
    done = rzoo_cli("search", "--gallery", pictures, "--model", tiny_sum, "--text", "red " * 75 + "blue " * 9)
    assert done.status == 0 and "was cut after “…" in done.err and "red red”" in done.err


def test_a_newer_checkpoint_is_refused_by_name(rzoo_cli, tiny_sum, tmp_path):
    record = shutil.copytree(tiny_sum, tmp_path / "future") / "rzoo.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 7}))
    assert "future has format 7" in rzoo_cli("search", "--text", "x", "--model", record.parent).err


def test_a_reference_is_encoded_once_for_both_models_and_every_text(monkeypatch):
    batches, encode = [], ImageEncoder.encode
    monkeypatch.setattr(ImageEncoder, "encode", lambda self, batch: batches.append(len(batch)) or encode(self, batch))
    upload, gallery = Image.new("RGB", (50, 40), (12, 200, 34)), rzoo.open_gallery()
    for name in ("combiner.siglip2", "combiner-spn.siglip2"):
        for text in ("a heart", "a circle"):
            assert len(rzoo.search(rzoo.load_model(name), gallery, upload, text)) == 10
    assert batches == [1]


def test_skin_tones_do_not_flood_the_built_in_gallery():
    hits = rzoo.search(rzoo.load_model(), rzoo.open_gallery(), text="thumbs up")
    assert [hit.columns["title"].startswith("thumbs up") for hit in hits].count(True) == 1


def imported_by(*arguments):
    program = "import sys; from rzoo.cli.main import run; assert run(sys.argv[1:]) == 0; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    return set(printed.stdout.splitlines()[-1].split())


def test_quick_commands_import_nothing_heavy(rzoo_cli, pictures, tiny_sum):
    assert {"torch", "numpy", "gradio", "training"}.isdisjoint(imported_by("--help") | imported_by("models"))
    rzoo_cli("index", pictures, "--model", tiny_sum)
    assert "torch" not in imported_by("index", pictures, "--model", tiny_sum)


def test_models_lists_records(rzoo_cli):
    names = {record["name"] for record in json.loads(rzoo_cli("models", "--json").out)}
    assert names >= {"sum.siglip2", "combiner.siglip2", "combiner-spn.siglip2", "keds.siglip2", "ideal.objects"}


def test_every_public_name_resolves():
    assert all(getattr(rzoo, name) for name in rzoo.__all__)
    assert sorted(name for names in rzoo._HOMES.values() for name in names) == sorted(rzoo.__all__)


def test_two_machines_give_the_same_index_as_one(pictures, tiny_sum, tmp_path, monkeypatch, free_port):
    (pictures / "bad.jpg").write_bytes(b"")
    cluster = {"WORLD_SIZE": "2", "LOCAL_RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port)}
    machines = [
        subprocess.Popen(
            [sys.executable, "-m", "rzoo.cli", "index", pictures, "--model", tiny_sum, "--device", "cpu"],
            env=os.environ | cluster | {"RANK": str(rank), "RZOO_CACHE": str(tmp_path / f"machine{rank}")},
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    printed, _ = (machine.communicate(timeout=300)[0] for machine in machines)
    assert printed.endswith("12 images indexed for sum.tiny\n")
    encoder = rzoo.load_model(tiny_sum, "cpu").gallery_encoder
    alone = build_index(rzoo.open_gallery(pictures), encoder)
    for rank in range(2):
        monkeypatch.setenv("RZOO_CACHE", str(tmp_path / f"machine{rank}"))
        assert np.allclose(VectorStore(encoder.fingerprint).get(alone.gallery.digests), alone.features, atol=2e-3)
