import json
import random

import pytest
import small_benchmarks as small
from small_benchmarks import lists_with_ranks, trec_lines, write_json, write_lines

import rzoo
from rzoo import InputError

RANKS = (1, 3, 20, 55, 1, 1, 55, 7)  # four dresses, two shirts, two tops
SCORES = {"R@1": 125 / 3, "R@10": 200 / 3, "R@50": 75, "Rmean": 425 / 6, "dress R@10": 50, "toptee R@50": 50}


@pytest.fixture
def dataset(tmp_path):
    return rzoo.open_dataset("fashioniq", small.fashioniq(tmp_path / "fiq"), reference="removed")


@pytest.fixture
def lists(dataset):
    return lists_with_ranks(dataset, RANKS)


def scored(path, dataset, **options):
    return rzoo.evaluate(path, dataset, **options)[str(path)]


def test_circos_example_submission_scores_as_its_authors_say_without_images(shared, rzoo_cli):
    root = shared / "data/images/circo"
    file = root / "submission_examples/submission_val.json"
    found = json.loads(rzoo_cli("eval", "circo", root, "--split", "val", "--model", file, "--json").out)[str(file)]
    assert (round(found["mAP@5"], 3), round(found["mAP@50"], 3), found["queries"]) == (0.486, 0.602, 220)


def test_the_test_servers_example_files_fit_their_splits(shared, rzoo_cli):
    for name, split, file in [
        ("circo", "test", "submission_examples/submission_test.json"),
        ("cirr", "test1", "demo_files/test1_pred_ranks_recall_subset.json"),
    ]:
        root = shared / "data/images" / name
        done = rzoo_cli("eval", name, root, "--split", split, "--model", root / file)
        assert done.status == 0 and "checked but not scored" in done.err
        assert "val has no query" in rzoo_cli("eval", name, root, "--model", root / file).err


def trec_from_windows(lists):
    lines = [line.replace(" ", "\t") for line in trec_lines(lists)]
    random.Random(0).shuffle(lines)
    return "\ufeff# my run\r\n\r\n" + " \r\n".join(lines)


FORMS = {
    "json": json.dumps,
    "rows under their category": lambda lists: json.dumps(
        {name: [items for key, items in lists.items() if key.startswith(name)] for name in small.CATEGORIES}
    ),
    "other spellings": lambda lists: json.dumps(
        {key.title().replace("-", "_0"): [f"images\\{item}.JPG" for item in items] for key, items in lists.items()}
    ),
    "trec": lambda lists: "\n".join(trec_lines(lists)),
    "trec with seven columns": lambda lists: "\n".join(trec_lines(lists, "run 8")),
    "trec shuffled": trec_from_windows,
    "trec with equal scores": lambda lists: "\n".join(
        f"{key} Q0 {item} {rank} 0 run" for key in lists for rank, item in reversed(list(enumerate(lists[key])))
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_file_gives_the_same_scores(form, dataset, lists, tmp_path):
    (path := tmp_path / "run.txt").write_bytes(FORMS[form](lists).encode())
    metrics = scored(path, dataset).metrics
    assert {name: metrics[name] for name in SCORES} == pytest.approx(SCORES)


def test_a_truncated_list_supports_only_shallow_metrics(dataset, lists, tmp_path, caplog):
    files = [write_json(tmp_path / f"{n}.json", {key: items[:n] for key, items in lists.items()}) for n in (10, 50)]
    comparison = rzoo.compare(files, dataset)
    assert [name for name in comparison.results["10"].metrics if " " not in name] == ["R@1", "R@5", "R@10"]
    assert "has 10 results, so deeper metrics are left out" in caplog.text
    assert [[one.rank for one in comparison.case(key).answers] for key in ("dress-2", "dress-3")] == [
        ["> 10", "20"],
        ["> 10", "> 50"],
    ]


def test_a_list_of_the_whole_gallery_supports_every_metric(tmp_path):
    dataset = rzoo.open_dataset("fashioniq", small.fashioniq(tmp_path, size=6))
    assert scored(write_json(tmp_path / "a.json", lists_with_ranks(dataset, [5] * 8)), dataset).metrics["R@50"] == 100


def test_the_protocol_says_what_became_of_the_reference(dataset, lists, tmp_path):
    kept = dataset.with_protocol(reference="kept")
    holding = write_json(tmp_path / "with.json", {key: [f"{key[0]}0", *items] for key, items in lists.items()})
    assert scored(holding, kept).metrics["R@1"] == 0 and "reference kept" in scored(holding, kept).protocol
    assert scored(holding, dataset).metrics["R@1"] == pytest.approx(SCORES["R@1"])
    assert "reference removed" in scored(write_json(tmp_path / "without.json", lists), kept).protocol


def test_cirrs_two_files_give_recall_and_subset_recall(tmp_path):
    dataset = rzoo.open_dataset("cirr", small.cirr(tmp_path))
    lists = lists_with_ranks(dataset, (1, 5, 58))
    recall = write_json(tmp_path / "r.json", {"version": "rc2", "metric": "recall", **lists})
    subsets = {"100": ["i1", "i2", "i3"], "101": ["i8", "i7", "i9"], "102": ["i14", "i15", "i16"]}
    subset = write_json(tmp_path / "s.json", {"version": "rc2", "metric": "recall_subset", **subsets})
    thirds = {"R@1": 1, "R@5": 2, "R@10": 2, "R@50": 2, "R_subset@1": 1, "R_subset@2": 2, "R_subset@3": 2, "Rmean": 1.5}
    assert scored(f"{recall}+{subset}", dataset).metrics == pytest.approx({k: n * 100 / 3 for k, n in thirds.items()})
    assert list(scored(recall, dataset).metrics) == ["R@1", "R@5", "R@10", "R@50"]
    assert list(scored(subset, dataset).metrics) == ["R_subset@1", "R_subset@2", "R_subset@3"]
    whole = write_json(tmp_path / "whole.json", lists_with_ranks(dataset, (1, 5, 58), depth=60))
    assert scored(whole, dataset).metrics["R_subset@1"] == pytest.approx(200 / 3)
    write_json(subset, {"metric": "recall_subset", **subsets, "102": ["i14", "i1"]})
    with pytest.raises(InputError, match="query 102, rank 2: 'i1' is not in its subset"):
        scored(subset, dataset)


def test_circos_average_precision_needs_no_list_of_the_gallery(tmp_path):
    dataset = rzoo.open_dataset("circo", small.circo(tmp_path))
    metrics = scored(write_json(tmp_path / "a.json", {"0": [3, 900, 4, 901, 902]}), dataset).metrics
    assert metrics == pytest.approx({"R@5": 0, "mAP@5": 100 * (1 + 2 / 3) / 3})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"dress-0": ["d1", "s1"]}', "run, query dress-0, rank 2: 's1' is not in the dress gallery"),
        ('{"dress-0": ["d1"], "dress-1": ["d2", "d3", "d2.png"]}', "query dress-1, rank 3: 'd2.png' is listed twice"),
        ('{"dress-0": [], "dress-0": []}', "the query 'dress-0' is given twice"),
        ('{"dress-0": [], "dress_0": []}', "the query 'dress_0' is given twice"),
        ('{"d0": ["d1"]}', "no query 'd0'; its ids run from dress-0 to toptee-1"),
        ('{"dress-0": ["d1"]}', "lacks 7 of the 8 queries of fashioniq val, such as dress-1"),
        ('{"dress-0": [["d1", 0.9]]}', "query dress-0: expected a list of image ids"),
        ('{"metric": "recall_subset"}', "ranks CIRR's subsets"),
        ('{"dress-0":\n["d1"', "line 2: not valid JSON"),
        ("[1]", "expected one JSON object"),
        ("", "holds no rankings"),
        ("dress-0 Q0 d1 1 2 a\n\ndress-0 Q0 d2 2 1\ndress-0 Q0 d3 3 0 a", "line 3: expected a TREC run's"),
        ("dress-0 Q0 d1 1 2 a\ndress-0 Q0 d2 2 0,5 a", "line 2: expected a TREC run's"),
        ("dress-0 Q0 d1 1 nan a", "line 1: expected a TREC run's"),
        ("dress-0 Q0 d1 1 2 a\nskirt-0 Q0 d2 1 1 a", "line 2: fashioniq val has no query 'skirt-0'"),
        ("dress-0 Q0 d1 2 1 a\ndress-0 Q0 x 1 2 a", "line 2: 'x' is not in the dress gallery"),
        ("dress-0 Q0 d1 1 .1 a\ndress-0 Q0 d2 2 .1 a\ndress-0 Q0 d3 3 .4 a", "scores that rise with the rank"),
    ],
)
def test_a_file_that_does_not_fit_is_told_where(dataset, tmp_path, text, cause):
    (path := tmp_path / "run").write_text(text)
    with pytest.raises(InputError, match=cause):
        scored(path, dataset)


def test_a_partial_file_is_scored_on_request_under_a_protocol_of_its_own(dataset, lists, tmp_path):
    del lists["dress-3"]
    result = scored(write_lines(tmp_path / "run", trec_lines(lists)), dataset, partial=True)
    assert (result.queries, result.metrics["dress R@50"]) == (7, 100) and "1 queries left out" in result.protocol
