"""Image plus text, untrained: the baseline of every table."""

from zoo.records import Method

METHOD = Method("images", {"sum": "zoo.methods.sum.model:SumModel"})
