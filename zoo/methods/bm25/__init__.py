"""Keyword search over object labels: the baseline for labelled rooms."""

from zoo.records import Method

METHOD = Method("objects", {"bm25": "zoo.methods.bm25.model:Bm25Model"})
