import json
from dataclasses import replace

import pytest
import small_benchmarks as small

import rzoo
from rzoo import InputError
from zoo.evaluation.selection import Selection

RANKS = {"base": (1, 11, 55, 55, 2, 3, 30, 10), "mine": (1, 1, 4, 55, 40, 1, 12, 11)}


@pytest.fixture
def root(tmp_path):
    return small.fashioniq(tmp_path / "fiq")


@pytest.fixture
def files(root):
    dataset = rzoo.open_dataset("fashioniq", root)
    return [small.write_json(root / f"{name}.json", small.lists_with_ranks(dataset, RANKS[name])) for name in RANKS]


@pytest.fixture
def comparison(root, files):
    return rzoo.compare(files, "fashioniq", root)


@pytest.mark.parametrize(
    ("conditions", "queries"),
    [
        ({"outcome": "fixed"}, ["dress-2", "dress-1"]),
        ({"outcome": "fixed", "order": "benchmark"}, ["dress-1", "dress-2"]),
        ({"outcome": "broke"}, ["shirt-0", "toptee-1"]),
        ({"outcome": "unchanged"}, ["shirt-1", "toptee-0", "dress-0", "dress-3"]),
        ({"outcome": "fixed", "k": 1}, ["dress-1", "shirt-1"]),
        ({"outcome": "fixed", "baseline": "mine"}, ["shirt-0", "toptee-1"]),
        ({"outcome": "neither", "k": 52}, []),  # beyond a list of 50 may be 51
        ({"baseline_rank": "> 10", "method_rank": "1"}, ["dress-1"]),
        ({"baseline_rank": "2-10", "category": "shirt"}, ["shirt-0", "shirt-1"]),
        ({"text": "1 TOPTEE"}, ["toptee-1"]),
        ({"text": "dress-3"}, ["dress-3"]),
    ],
)
def test_finding_queries(comparison, conditions, queries):
    assert comparison.find(**conditions) == queries


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [({"category": "hat"}, "it has dress, shirt"), ({"method_rank": "first"}, "write it as 1"), ({"k": 0}, "at least")],
)
def test_a_faulty_filter_is_named(comparison, conditions, cause):
    with pytest.raises(InputError, match=cause):
        comparison.find(**conditions)


def test_each_kind_of_query_has_its_share_found(root, files):
    dataset = rzoo.open_dataset("fashioniq", root)
    tagged = [replace(one, tags=("first",) * one.id.endswith("0")) for one in dataset.triplets]
    comparison = rzoo.compare(files, replace(dataset, triplets=tagged))
    assert comparison.found_by_tag(10) == {"first": pytest.approx({"base": 200 / 3, "mine": 100 / 3})}
    assert comparison.found_by_tag(51) == {"first": {}}  # deeper than the lists


def test_intervals_are_paired(tmp_path):
    """The method fixes 12 queries of 150 and breaks none: sure, although the two scores' own intervals overlap."""
    dataset = rzoo.open_dataset("fashioniq", small.fashioniq(tmp_path, (50, 50, 50)))
    ranks = {name: ([1] * found + [20] * (50 - found)) * 3 for name, found in (("base", 25), ("mine", 29))}
    files = [small.write_json(tmp_path / name, small.lists_with_ranks(dataset, ranks[name])) for name in ranks]
    base, mine = (found["R@10"] for found in rzoo.compare(files, dataset).intervals().values())
    assert base.gain is None and mine.score.low < base.score.high
    assert mine.gain.value == pytest.approx(8) and 3 < mine.gain.low < 5 and 11 < mine.gain.high < 14


def test_models_under_different_protocols_get_no_gain(root, files):
    lists = json.loads(files[1].read_text())
    small.write_json(files[1], {key: [f"{key[0]}0", *items] for key, items in lists.items()})
    assert rzoo.compare(files, "fashioniq", root).intervals()["mine"]["R@10"].gain is None


def test_live_models_answer_an_edited_text_and_files_do_not(tmp_path, tiny_sum):
    dataset = rzoo.open_dataset("fashioniq", small.fashioniq(tmp_path, size=8, images=True))
    file = small.write_json(tmp_path / "file.json", small.lists_with_ranks(dataset, [3] * 8))
    comparison = rzoo.compare([file, tiny_sum], dataset, exact=True)
    other = comparison.case("dress-2", 8)  # which has the same reference
    stale, live = comparison.case("dress-0", 8, text=other.text).answers
    assert stale.stale and stale.rank == "3" and not live.stale
    assert live.top == other.answers[1].top and live.rank == str(live.top.index("d1") + 1)


def test_rooms_compare_the_same_way(tmp_path):
    root, rooms = small.scanrefer(tmp_path), ["scene0001_00", "scene0002_00", "scene0003_00"]
    file = small.write_json(tmp_path / "fixed.json", {f"{room}-{n}": rooms for room in rooms for n in range(10)})
    comparison = rzoo.compare([file, "bm25.objects"], "scanrefer", root, answers="none")
    assert comparison.counts(Selection(k=1))["fixed"] == 20
    assert comparison.case("scene0001_00-0", text="a toilet").answers[1].top[0] == "scene0002_00"
    comparison.save_figure(tmp_path / "rooms.svg", ["scene0002_00-0"])
    comparison.save_table(tmp_path / "rooms.tex")
    assert (tmp_path / "rooms.svg").read_text().count("<image") == 7
    assert "ground-truth" in (tmp_path / "rooms.tex").read_text()


def test_the_command_prints_gains_and_queries_and_writes_files(rzoo_cli, root, files, tmp_path):
    arguments = "compare", "fashioniq", root, "--model", f"Theirs={files[0]}", "--model", files[1], "--show", "fixed"
    outputs = {"--figure": tmp_path / "a.png", "--plot": tmp_path / "b.pdf", "--table": tmp_path / "new/c.csv"}
    done = rzoo_cli(*arguments, *(word for pair in outputs.items() for word in pair))
    assert "mine against Theirs: fixed 2, broke 2, both find 2, neither finds 2" in done.out
    assert done.out.splitlines()[-2].split()[:4] == ["dress-2", ">", "50", "4"]
    assert all(path.stat().st_size for path in outputs.values())
    found = json.loads(rzoo_cli(*arguments, "--json", "--limit", 1).out)
    assert [query["answers"]["Theirs"]["rank"] for query in found["queries"]] == ["> 50"]
    assert found["intervals"]["mine"]["R@10"]["gain"]["value"] == pytest.approx(-50 / 3)
    assert "choose 2 to 4" in rzoo_cli(*arguments[:5]).err
    assert "has no query 'nope'" in rzoo_cli(*arguments, "--pin", "nope").err
