"""Matches what a description says against each room's objects, and asks what best separates the candidates."""

from zoo.records import Method

METHOD = Method("objects", {"relations": "zoo.methods.relations.model:RelationsModel"})
