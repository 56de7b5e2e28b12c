"""What the generator works on, and what it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexing.gallery import Gallery


@dataclass(frozen=True, eq=False)
class Pool:
    """Pictures in which each stands once. Everything else goes by its rows."""

    gallery: Gallery
    whole: Gallery  # with the copies
    rows: Mapping[str, int]  # for every readable id of `whole`
    root: Path | None = None  # the folder that ids start from
    layout: str | None = None  # "fashioniq" or "cirr" for a benchmark, whose ids are names and not paths
    annotated: Sequence[int] = ()  # the references of its own triplets
    subjects: Mapping[int, str] = field(default_factory=dict)  # what a captioner is asked about, if not "image"


@dataclass(frozen=True)
class Caption:
    text: str
    traits: Mapping[str, str] = field(default_factory=dict)  # such as {"colour": "red", "kind": "dress"}


@dataclass(frozen=True)
class Generated:
    reference: int
    target: int
    texts: tuple[str, ...]
    rewritten: str = ""  # by a language model

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.rewritten,) if self.rewritten else self.texts


@dataclass(frozen=True, eq=False)
class Generation:
    pool: Pool
    captions: Mapping[int, Caption]
    triplets: Sequence[Generated]
