from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from indexing import search
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.index import Index
from indexing.search import Searcher, unit_vectors


def searcher(features, **columns):
    ids = [str(row) for row in range(len(features))]
    return Searcher(Index(Gallery("test", ids, ids, Path, columns), features))


def rows(ranking):
    return [row for row, _ in ranking]


@given(
    items=st.lists(st.tuples(st.integers(0, 4), st.sampled_from(["", "g", "h"]), st.sampled_from("xX-")), min_size=1),
    k=st.integers(1, 30),
    left_out=st.sets(st.integers(0, 5)),
)
def test_ranking_agrees_with_a_plain_sort(items, k, left_out):
    angles, groups, kinds = zip(*items, strict=True)
    features = np.array([[5 - angle, angle] for angle in angles], np.float32)
    expected, seen = [], set()
    for row in sorted(range(len(items)), key=lambda row: angles[row]):
        if row not in left_out and kinds[row] != "-" and (groups[row] or row) not in seen:
            seen.add(groups[row] or row)
            expected.append(row)
    ranked = searcher(features, group=groups, kind=kinds).rank(torch.eye(2)[:1], k, [list(left_out)], {"kind": "x"})
    assert rows(ranked[0]) == expected[:k]


def test_an_item_with_several_vectors_scores_by_its_best():
    features = np.array([[[0, 1], [3, 0]], [[1, 1], [1, 1]]], np.float32)
    assert searcher(features).scores(torch.eye(2)[:1])[0] == pytest.approx([1, 0.5**0.5])


def test_an_unknown_filter_column_is_named():
    with pytest.raises(InputError, match="no column 'size'; its columns: colour"):
        searcher(np.eye(2), colour=["a", "b"]).rank(torch.eye(2), 1, [[], []], {"size": "s"})


def test_a_large_index_switches_to_a_shortlist_but_scores_stay_exact(tmp_path, empty_cache, monkeypatch):
    pytest.importorskip("faiss")
    monkeypatch.setattr(search, "APPROXIMATE_FROM", 10_000)
    random = np.random.default_rng(0)
    centres = random.normal(size=(40, 32))
    np.save(
        tmp_path / "f.npy",
        (centres[random.integers(0, 40, 24_000)] + random.normal(size=(24_000, 32)) / 2).astype(np.float16),
    )
    features = np.load(tmp_path / "f.npy", mmap_mode="c")
    large = searcher(features, rare=["yes" if row % 4000 == 0 else "no" for row in range(len(features))])
    queries = unit_vectors(centres[:20])
    exact = large.scores(queries)
    found = large.rank(queries, 10, [[]] * 20, {})
    assert large.shortlister() is not None
    overlap = [
        len(set(rows(ranking)) & set(np.argsort(-scores)[:10])) for ranking, scores in zip(found, exact, strict=True)
    ]
    assert np.mean(overlap) >= 9.5
    assert [score for _, score in found[0]] == pytest.approx(exact[0, rows(found[0])], abs=1e-5)
    assert sorted(rows(large.rank(queries[:1], 10, [[0]], {"rare": "yes"})[0])) == list(range(4000, 24_000, 4000))
    assert len(large.rank(queries[:1], 10**6, [[]], {})[0]) == len(features)
