"""Whatever happens to a file, it is read or refused with a message: never a traceback."""

import json
from contextlib import suppress

import pytest
import small_benchmarks as small
from hypothesis import given, settings
from hypothesis import strategies as st

import rzoo

values = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, 10**30, "", "d1", "i1", "dress", "\0", "\ud800", "9" * 5000]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["0", "members", "id"]), inner),
    max_leaves=3,
)
splices = st.tuples(
    st.floats(0, 1),
    st.integers(0, 12),
    st.sampled_from([b"", b" ", b"\n", b"\0", b"\xff", b'"', b"[", b"-", b"1e999", b"9" * 5000, "²".encode()]),
)


def with_one_value_replaced(tree, data):
    if not isinstance(tree, list | dict) or not tree or data.draw(st.integers(0, 5)) == 5:
        return data.draw(values)
    key = data.draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree))))
    tree[key] = with_one_value_replaced(tree[key], data)
    return tree


def scored_or_refused(file, *benchmark):
    with suppress(rzoo.InputError):
        [result] = rzoo.evaluate(file, *benchmark, partial=True).values()
        assert all(0 <= value <= 100 for value in result.metrics.values())


@pytest.mark.parametrize("name", ["fashioniq", "cirr", "circo"])
@settings(max_examples=60)
@given(data=st.data())
def test_annotations_or_rankings_with_a_wrong_value(tmp_path_factory, name, data):
    root = getattr(small, name)(tmp_path_factory.mktemp(name))
    lists = {triplet.id: [triplet.target] for triplet in rzoo.open_dataset(name, root).triplets}
    file = small.write_json(root / "run.json", lists)
    damaged = data.draw(st.sampled_from(sorted(root.rglob("*.json"))))
    small.write_json(damaged, with_one_value_replaced(json.loads(damaged.read_text()), data))
    scored_or_refused(file, name, root)


@pytest.mark.parametrize("write", [json.dumps, lambda lists: "\n".join(small.trec_lines(lists))], ids=["json", "trec"])
@settings(max_examples=60)
@given(splices)
def test_rankings_with_wrong_bytes(tmp_path_factory, write, splice):
    root = small.circo(tmp_path_factory.mktemp("bytes"))
    whole, (share, length, patch) = write({"0": [5, 2, 7, 3]}).encode(), splice
    start = int(share * len(whole))
    (root / "run").write_bytes(whole[:start] + patch + whole[start + length :])
    scored_or_refused(root / "run", "circo", root)
