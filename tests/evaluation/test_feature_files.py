import json

import numpy as np
import pytest
import small_benchmarks as small

import rzoo
from rzoo import InputError
from zoo.evaluation.feature_files import read_features


@pytest.fixture
def dataset(tmp_path):
    return rzoo.open_dataset("fashioniq", small.fashioniq(tmp_path, size=6))


def arrays_for(dataset):
    """Each query is nearest its reference and then its target. Lengths differ, and nothing is in the data's order."""
    ids, triplets = dataset.ids[::-1], dataset.triplets[::-1]
    axes = dict(zip(ids, np.eye(len(ids)), strict=True))
    return {
        "query_ids": [triplet.id for triplet in triplets],
        "query_features": np.array([2 * axes[t.reference] + axes[(t.targets or t.subset)[0]] for t in triplets]),
        "gallery_ids": ids,
        "gallery_features": np.diag(np.arange(1, len(ids) + 1)).astype(np.float16),
    }


def scored(arrays, dataset, folder, **options):
    np.savez(folder / "mine.npz", **arrays)
    return rzoo.evaluate({"mine": folder / "mine.npz"}, dataset, **options)["mine"]


def test_features_are_ranked_by_cosine_under_the_protocol(dataset, tmp_path):
    kept, removed = (scored(arrays_for(dataset), dataset, tmp_path, reference=r).metrics for r in ("kept", "removed"))
    assert (kept["R@1"], kept["R@5"], removed["R@1"]) == (0, 100, 100)


def test_an_image_with_several_vectors_scores_by_its_best(dataset, tmp_path):
    arrays = arrays_for(dataset)
    arrays["gallery_features"] = np.stack([-arrays["gallery_features"], arrays["gallery_features"]], axis=1)
    assert scored(arrays, dataset, tmp_path, reference="removed").metrics["R@1"] == 100


def test_features_become_a_test_servers_files(tmp_path, rzoo_cli):
    np.savez(tmp_path / "mine.npz", **arrays_for(rzoo.open_dataset("cirr", small.cirr(tmp_path, "test1"), "test1")))
    rzoo_cli("eval", "cirr", tmp_path, "--split", "test1", "--model", tmp_path / "mine.npz", "--submission", tmp_path)
    assert json.loads((tmp_path / "mine.cirr_test1.recall.json").read_text())["101"][:3] == ["i7", "i0", "i1"]
    assert json.loads((tmp_path / "mine.cirr_test1.recall_subset.json").read_text())["101"] == ["i7", "i8", "i9"]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("query_ids", lambda ids: ["d0", *ids[1:]], r"query_ids\[0\]: fashioniq val has no query 'd0'"),
        ("query_ids", lambda ids: [*ids[:7], ids[0]], r"query_ids\[7\]: the query 'toptee-1' is given twice"),
        ("query_ids", lambda ids: np.array(ids, object), r"save ids as np.array\(ids, dtype=str\)"),
        ("query_features", lambda rows: rows[1:], r"query_features is float64 \(7, 18\); expected numbers in \(8,"),
        ("query_features", lambda rows: np.c_[rows, rows], "queries have 36 dimensions and the gallery 18"),
        ("query_features", lambda rows: np.r_[rows[:2], rows[2:] * np.nan], r"query_features\[2\] is zero or not"),
        ("gallery_ids", lambda ids: [*ids[:-1], "other"], "lacks 1 gallery images of fashioniq val, such as d0"),
        ("gallery_ids", lambda ids: [*ids[:-1], ids[0]], r"gallery_ids\[17\]: 't5' is given twice, with different"),
        ("gallery_ids", lambda ids: range(len(ids)), "is no image of fashioniq val, whose ids are like 'd0'"),
    ],
)
def test_features_that_do_not_fit_are_told_where(dataset, tmp_path, name, change, cause):
    arrays = arrays_for(dataset)
    with pytest.raises(InputError, match=cause):
        scored(arrays | {name: change(arrays[name])}, dataset, tmp_path)


def test_damaged_incomplete_and_oversized_files_are_refused(dataset, tmp_path):
    np.savez_compressed(path := tmp_path / "mine.npz", query_ids=np.zeros(10**6))
    with pytest.raises(InputError, match="unpacks to 8 MB; the limit here is 1 MB"):
        read_features(dataset, path, max_bytes=10**6)
    with pytest.raises(InputError, match="no array query_features"):
        read_features(dataset, path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"cannot read mine\.npz"):
        read_features(dataset, path)
