"""The metrics against their definitions, written out plainly."""

from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rzoo import InputError
from zoo.datasets.dataset import Dataset, Protocol, Triplet
from zoo.evaluation.bootstrap import percentile_interval, resampled_means
from zoo.evaluation.metrics import score
from zoo.evaluation.ranking_files import read_rankings
from zoo.evaluation.rankings import rank_by_scores
from zoo.evaluation.submissions import write_submission

DEPTHS = (1, 2, 5, 50)


@st.composite
def scored_benchmarks(draw):
    """Two overlapping galleries in their own orders, and scores with many ties."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    ids = [f"image {number}" for number in range(draw(st.integers(8, 140)))]
    galleries = {name: random.permutation(ids)[: len(ids) - 1].tolist() for name in ("one", "two")}
    triplets = []
    for row in range(draw(st.integers(2, 9))):
        category = "two" if row % 3 else "one"
        reference, *others = random.permutation(galleries[category])[:6].tolist()
        targets = tuple(others[: random.integers(1, 5)])
        triplets.append(Triplet(f"q {row}", reference, ("text",), targets, category, tuple(others)))
    reference, fraction = draw(st.sampled_from(["kept", "removed"])), draw(st.booleans())
    protocol = Protocol(reference, recall_at=DEPTHS, map_at=DEPTHS, subset_at=(1, 3), fraction_recall=fraction)
    scores = random.integers(0, draw(st.sampled_from([2, 20, 10**6])), (len(triplets), len(ids))).astype(np.float32)
    return Dataset("drawn", "val", triplets, galleries, Path, protocol), ids, scores


def by_definition(dataset, triplet, scores):
    left_out = triplet.reference if dataset.protocol.reference == "removed" else None
    order = sorted((item for item in dataset.galleries[triplet.category] if item != left_out), key=lambda i: -scores[i])
    values = {}
    for k in DEPTHS:
        hits = [rank for rank, item in enumerate(order[:k], 1) if item in triplet.targets]
        values[f"mAP@{k}"] = sum(count / rank for count, rank in enumerate(hits, 1)) / min(k, len(triplet.targets))
        share = len(hits) / len(triplet.targets)
        values[f"R@{k}"] = share if dataset.protocol.fraction_recall else triplet.target in order[:k]
    subset = sorted(triplet.subset, key=lambda item: (-scores[item], dataset.ids.index(item)))
    return values | {f"R_subset@{k}": triplet.target in subset[:k] for k in (1, 3)}


@given(scored_benchmarks())
def test_every_metric_is_the_mean_over_categories_of_its_definition(drawn):
    dataset, ids, scores = drawn
    metrics = score(dataset, rank_by_scores(dataset, ids, scores.__getitem__)).metrics
    rows = zip(dataset.triplets, scores, strict=True)
    plain = [(t.category, by_definition(dataset, t, dict(zip(ids, row, strict=True)))) for t, row in rows]
    for metric in plain[0][1]:
        means = {name: 100 * mean(v[metric] for category, v in plain if category == name) for name in ("one", "two")}
        assert metrics[metric] == pytest.approx(mean(means.values()))
        assert metrics[f"two {metric}"] == pytest.approx(means["two"])


@given(scored_benchmarks())
def test_a_written_run_scores_as_the_model_did(tmp_path_factory, drawn):
    dataset, ids, scores = drawn
    rankings = rank_by_scores(dataset, ids, scores.__getitem__)
    read = read_rankings(dataset, write_submission(dataset, rankings, tmp_path_factory.mktemp("run") / "model"))
    assert np.array_equal(read.top, rankings.top)
    before, after = (score(dataset, one).metrics for one in (rankings, read))
    assert all(after[metric] == value for metric, value in before.items() if "subset" not in metric)


def test_a_query_without_a_correct_image_counts_as_zero():
    triplets = [Triplet("1", "a", ("x",), ("b", "c")), Triplet("2", "a", ("x",), ())]
    dataset = Dataset("r", "val", triplets, {"all": list("bac")}, Path, Protocol("kept", fraction_recall=True))
    metrics = score(dataset, rank_by_scores(dataset, list("bac"), lambda rows: np.zeros((len(rows), 3)))).metrics
    assert (metrics["R@1"], metrics["R@5"]) == (25, 50)


def test_scores_that_are_not_numbers_are_refused():
    dataset = Dataset("r", "val", [Triplet("1", "a", ("x",), ("b",))], {"all": ["a", "b"]}, Path)
    with pytest.raises(InputError, match="NaN"):
        rank_by_scores(dataset, ["a", "b"], lambda _: np.array([[0, np.nan]]))


def test_the_bootstrap_agrees_with_the_standard_error_and_widens_for_clusters():
    hits = np.repeat(np.arange(100) < 30, 10)[:, None].astype(float)
    for clusters, independent in ((np.arange(1000), 1000), (np.arange(1000) // 10, 100)):
        low, high = percentile_interval(resampled_means(hits, np.zeros(1000), clusters))
        assert (high - low) / 2 == pytest.approx(1.96 * (0.3 * 0.7 / independent) ** 0.5, rel=0.08)
        assert (high + low) / 2 == pytest.approx(0.3, abs=0.01)
