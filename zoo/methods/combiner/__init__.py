"""A small network that fuses an image feature and a text feature."""

from zoo.records import Method

METHOD = Method("images", {"combiner": "zoo.methods.combiner.model:CombinerModel"})
