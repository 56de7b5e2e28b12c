"""The examples of docs/your-own-model.md that need a data set or change the zoo."""

import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import small_benchmarks as small

import rzoo
from zoo import registry

PAGE = Path(__file__).parents[2] / "docs/your-own-model.md"


def example(holding):
    blocks = re.findall(r"^```\w+\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if holding in block)


def test_the_numpy_snippet_writes_features_that_score(tmp_path, monkeypatch):
    root = small.fashioniq(tmp_path / "fiq", size=6)
    axes = dict(zip(rzoo.open_dataset("fashioniq", root).ids, np.eye(18), strict=True))
    oracle = {
        "encode_images": lambda ids: [axes[item] for item in ids],
        "encode_queries": lambda records: [axes[record["target"]] for record in records],
    }
    monkeypatch.chdir(tmp_path)
    exec(example("np.savez"), {"root": root, **oracle})
    assert rzoo.evaluate("mine.npz", "fashioniq", root)["mine.npz"].metrics["R@1"] == 100


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """What `pip install` leaves of the page's package."""
    (tmp_path / "slerp.py").write_text(example("class Slerp"))
    [(group, entries)] = tomllib.loads(example("[project]"))["project"]["entry-points"].items()
    (info := tmp_path / "slerp-0.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: slerp\nVersion: 0.1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nslerp = {entries['slerp']}\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        registry._methods.cache_clear(), registry.records.cache_clear()
        yield
    registry._methods.cache_clear(), registry.records.cache_clear()


def test_the_live_method_joins_the_zoo_and_is_scored(installed, rzoo_cli, tiny_backbone, tiny_sum, tmp_path):
    assert "slerp.siglip2" in [model["name"] for model in json.loads(rzoo_cli("models", "--json").out)]
    halfway = replace(registry.find_record("slerp.siglip2"), backbone=tiny_backbone, config={"text_share": 0.5})
    root = small.fashioniq(tmp_path / "fiq", size=8, images=True)
    comparison = rzoo.compare([tiny_sum, rzoo.load_model(halfway, exact=True)], "fashioniq", root, exact=True)
    plain, mine = comparison.case("dress-1", 8).answers
    assert mine.top == plain.top  # halfway along the arc is the direction of the sum
