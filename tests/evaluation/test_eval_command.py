import json
import shutil
from pathlib import Path

import pytest
import small_benchmarks as small

import rzoo
from zoo.evaluation.benchmark import Benchmark


@pytest.fixture
def evaluate(rzoo_cli, tiny_sum):
    """At full precision, which needs no export."""

    def call(*arguments, model=tiny_sum):
        done = rzoo_cli("eval", *arguments, "--model", model, "--exact", "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)[str(model)]

    return call


@pytest.fixture
def fashioniq(tmp_path):
    return small.fashioniq(tmp_path / "fiq", size=8, images=True)


def test_evaluation_ranks_as_a_search_does(evaluate, tiny_sum, pictures):
    model, gallery, rows = rzoo.load_model(tiny_sum, exact=True), rzoo.open_gallery(pictures), []
    for number, rank in enumerate((1, 1, 4, 11)):
        hits = rzoo.search(model, gallery, pictures / f"{number}.png", f"text {number}", k=11)
        rows.append(f"{number}.png,text {number},{hits[rank - 1].id}")
    table = small.write_lines(pictures.parent / "mine.csv", ["reference,text,target", *rows])
    assert evaluate("csv", table, "--images", pictures) == {
        **{"R@1": 50, "R@5": 75, "R@10": 75, "R@50": 100},
        **{"benchmark": "mine val", "protocol": "folder gallery, reference removed", "queries": 4, "missing_images": 0},
    }


def test_each_result_carries_its_protocol_and_its_missing_images(evaluate, fashioniq):
    assert evaluate("fashioniq", fashioniq, "--gallery", "val", "--reference", "removed")["protocol"] == (
        "VAL gallery, reference removed, captions joined"
    )
    (fashioniq / "images/d2.png").unlink()  # a target
    (fashioniq / "images/s7.jpg").write_text("not a picture")
    found = evaluate("fashioniq", fashioniq)
    assert (found["missing_images"], found["queries"]) == (2, 7)
    assert found["protocol"].endswith("reference kept, captions joined, 2 images missing, 1 queries left out")


def test_cirrs_submission_is_in_the_servers_format_and_scores_as_the_model(evaluate, tmp_path):
    root, out = small.cirr(tmp_path / "cirr", pictures="img_raw"), tmp_path / "out"
    live = evaluate("cirr", root, "--submission", out)
    files = sorted(out.iterdir())
    for file, metric, length in zip(files, ("recall", "recall_subset"), (50, 3), strict=True):
        stored = json.loads(text := file.read_text())
        assert (stored.pop("version"), stored.pop("metric"), list(stored)) == ("rc2", metric, ["100", "101", "102"])
        assert {len(set(names)) for names in stored.values()} == {length} and "i6" not in stored["101"]
        assert " " not in text
    assert evaluate("cirr", root, model="+".join(map(str, files))) == live


def test_circos_submission_has_fifty_integer_ids(evaluate, tiny_sum, rzoo_cli, tmp_path):
    root, out = small.circo(tmp_path / "circo", "test", images=True), tmp_path / "out"
    arguments = "eval", "circo", root, "--split", "test", "--model", tiny_sum, "--exact"
    assert "write its server's files with --submission" in rzoo_cli(*arguments).err
    evaluate("circo", root, "--split", "test", "--submission", out)
    [(key, ids)] = json.loads(next(out.iterdir()).read_text()).items()
    assert key == "0" and len(set(ids) & set(range(2, 61))) == 50
    next(root.rglob("*9.jpg")).unlink()
    assert "a submission needs all of circo test" in rzoo_cli(*arguments, "--submission", out).err


def test_rankings_are_kept_until_something_changes(evaluate, fashioniq, tiny_sum, empty_cache, tmp_path, monkeypatch):
    model, computed, rank_live = Path(shutil.copytree(tiny_sum, tmp_path / "model")), [], Benchmark.rank_live
    monkeypatch.setattr(Benchmark, "rank_live", lambda *given: computed.append(1) or rank_live(*given))
    record = json.loads((model / "rzoo.json").read_text())
    for change, again in [
        (lambda: None, True),
        (lambda: None, False),
        (lambda: next(empty_cache.glob("rankings/*")).write_bytes(b"PK damaged"), True),
        (lambda: small.write_json(model / "rzoo.json", record | {"config": {"text_weight": 9}}), True),
        (lambda: small.write_json(model / "knowledge/knowledge.json", {}), True),
        (lambda: shutil.copy(fashioniq / "images/d4.png", fashioniq / "images/d6.png"), True),
        (lambda: small.fashioniq(fashioniq, size=8, texts={"dress-0": ["other"]}), True),
    ]:
        computed.clear()
        change()
        evaluate("fashioniq", fashioniq, model=model)
        assert bool(computed) == again


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "has no images: expected files such as"),
        (["--model", "absent.json"], "no model or checkpoint 'absent.json'"),
        (["--model", "bm25.objects"], "ranks rooms, so it cannot be scored on fashioniq val"),
        (["--rounds", "2"], "has no option 'rounds'"),
        (["--table", "scores.xlsx"], "must end in .csv or .tex"),
    ],
)
def test_bad_input_is_one_line(rzoo_cli, tmp_path, arguments, cause):
    done = rzoo_cli("eval", "fashioniq", small.fashioniq(tmp_path), *arguments)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1) and cause in done.err
