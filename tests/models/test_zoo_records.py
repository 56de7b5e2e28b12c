"""What holds for every entry of the zoo, so that a new one is tested by being listed."""

import pkgutil

import pytest

from indexing.hub import HubAddress
from zoo.card import model_card
from zoo.model import ZooModel
from zoo.registry import kind_of, method_of, records


@pytest.mark.parametrize("record", records().values(), ids=records().keys())
def test_a_record_is_complete(record):
    assert record.name.count(".") == 1 and record.summary and record.licence != "unspecified"
    assert issubclass(pkgutil.resolve_name(method_of(record).architectures[record.architecture]), ZooModel)
    assert all(paper.bibtex.count("{") == paper.bibtex.count("}") > 0 for paper in record.papers)
    assert all(paper.bibtex in model_card(record) for paper in record.papers)
    if record.baseline:
        assert kind_of(records()[record.baseline]) == kind_of(record)
    if record.shelf == "authors":
        assert record.papers and not record.measured
        assert not (record.weights or "").startswith("hf://") or HubAddress.parse(record.weights)


@pytest.mark.parametrize("name", [name for name, record in records().items() if "SPN4CIR" in (record.weights or "")])
def test_the_papers_rows_add_up(name):
    """A slip in copying a table would break one of its means."""
    (row,) = records()[name].reported
    values = row.metrics
    if "Rmean" in values:
        parts = ("R@5", "R_subset@1") if "cirr" in row.benchmark else ("R@10", "R@50")
        assert values["Rmean"] == pytest.approx(sum(values[part] for part in parts) / 2, abs=0.11)
    for metric in ("R@10", "R@50") if "dress R@10" in values else ():
        mean = sum(values[f"{category} {metric}"] for category in ("dress", "shirt", "toptee")) / 3
        assert values[metric] == pytest.approx(mean, abs=0.21 if name == "sprc.fashioniq" else 0.02)
    if baseline := records()[name].baseline:
        assert records()[baseline].reported[0].protocol == row.protocol
