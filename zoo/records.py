"""A model is a record. This module imports nothing heavy, so that listing the zoo is instant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

DEFAULT_BACKBONE = "google/siglip2-base-patch16-224"
BACKBONE_FILES = ("*.json", "*.safetensors", "*.model", "*.txt")

# What a model ranks: pictures, rooms with labelled objects, or any room that can be rendered.
Kind = Literal["images", "objects", "views"]


@dataclass(frozen=True)
class Paper:
    title: str
    url: str
    bibtex: str


@dataclass(frozen=True)
class Scores:
    """Metrics in per cent on one benchmark, with what is needed to read them."""

    benchmark: str  # such as "myntra val"
    protocol: str
    metrics: Mapping[str, float]
    command: str = ""  # how ours were measured


@dataclass(frozen=True)
class ModelRecord:
    name: str  # architecture.tag
    architecture: str  # the key of its class in a Method
    summary: str = ""
    backbone: str | Mapping[str, Any] | None = None
    config: Mapping[str, Any] = field(default_factory=dict)  # what its class needs to build it, as JSON
    weights: str | None = None  # a checkpoint folder, an authors' file, or an hf:// address of either
    shelf: Literal["bundled", "authors", "user"] = "user"
    baseline: str | None = None  # the model to compare it with: the same, without the method
    parameters: int = 0  # roughly, for a model whose files are not here yet
    licence: str = "unspecified"
    training_data: str = ""
    training: Mapping[str, Any] = field(default_factory=dict)  # the recipe and settings that made it
    papers: tuple[Paper, ...] = ()
    measured: tuple[Scores, ...] = ()  # by us
    reported: tuple[Scores, ...] = ()  # by the paper's authors


@dataclass(frozen=True)
class Method:
    """What a folder of zoo/methods offers, under the name METHOD."""

    kind: Kind
    architectures: Mapping[str, str]  # name -> "module:Class", imported when a model is loaded
    records: tuple[ModelRecord, ...] = ()  # models that are not a folder of assets/models
