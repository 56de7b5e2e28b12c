"""The words a trained model knows, and which labels each name may refer to."""

import json
import math
import zlib
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache

from zoo.methods.relations.grammar import NUMBERS, WORDS
from zoo.methods.relations.parser import Graph, parse
from zoo.methods.relations.spelling import Speller
from zoo.rooms.names import ALIASES, COLOUR_OF, LISTED_NAMES, NEAR, PLACES, is_kind_of, plural, tokenize

LINK_FEATURES = 9


@dataclass(frozen=True)
class Link:
    """A label that a name may refer to."""

    label: str
    certain: bool  # every such object is one: these are what counts and denials look at
    row: int  # of its own learned weight; 0 for a pair that training never saw
    features: tuple[float, ...]


@dataclass
class Lexicon:
    """Plain data, stored beside the weights. Position in a list is an embedding's row, less one: row 0 is unknown."""

    labels: dict[str, float] = field(default_factory=dict)  # canonical label: share of training rooms that hold it
    thing_words: list[str] = field(default_factory=list)
    relation_words: list[str] = field(default_factory=list)
    meanings: dict[str, dict[str, float]] = field(default_factory=dict)  # name: label: share of its uses
    word_counts: dict[str, float] = field(default_factory=dict)
    pair_counts: dict[str, int] = field(default_factory=dict)

    @cached_property
    def label_rows(self) -> dict[str, int]:
        return _rows(self.labels)

    @cached_property
    def thing_rows(self) -> dict[str, int]:
        return _rows(self.thing_words)

    @cached_property
    def relation_rows(self) -> dict[str, int]:
        return _rows(self.relation_words)

    @cached_property
    def link_rows(self) -> dict[str, int]:
        return _rows(f"{name}>{label}" for name, labels in self.meanings.items() for label in labels)

    @property
    def sizes(self) -> dict[str, int]:
        """What the matcher needs to know to build its tables."""
        tables = {"labels": self.labels, "thing_words": self.thing_words, "relation_words": self.relation_words}
        return {name: len(table) for name, table in tables.items()} | {"links": sum(map(len, self.meanings.values()))}

    def pack(self) -> bytes:
        return zlib.compress(json.dumps(asdict(self)).encode())

    @classmethod
    def unpack(cls, packed: bytes) -> "Lexicon":
        return cls(**json.loads(zlib.decompress(packed)))

    def label_row(self, label: str) -> int:
        """An unknown label borrows the row of its last word: a 'corner couch' is taken for a couch."""
        return self.label_rows.get(label) or self.label_rows.get(label.split()[-1], 0)

    def link(self, name: str, label: str) -> Link | None:
        share = self.meanings.get(name, {}).get(label, 0.0)
        certain = is_kind_of(label, name)
        general = is_kind_of(name, label)
        near = label in NEAR.get(name, ())
        place = any(is_kind_of(label, other) for other in PLACES.get(name, ()))
        sibling = label.split()[-1] == name.split()[-1]
        if not (share or certain or general or near or place):
            return None
        rarity = [-math.log(self.labels.get(word, 0.0) + 0.01) / 3 for word in (label, name)]
        features = (name == label, certain, general, near, place, sibling, math.log(share + 0.01) / 3, *rarity)
        return Link(label, certain, self.link_rows.get(f"{name}>{label}", 0), tuple(map(float, features)))


class Reader:
    """Reads text for one gallery, whose own labels become known words."""

    def __init__(self, lexicon: Lexicon, labels: Collection[str]) -> None:
        self.lexicon, self.labels = lexicon, sorted(labels)
        self.names = LISTED_NAMES | set(lexicon.labels) | set(labels)
        self.names |= {name.split()[-1] for name in set(labels) - set(lexicon.labels)}
        phrases = [*self.names, *ALIASES]
        spelt = {word for phrase in (*phrases, *map(plural, phrases)) for word in phrase.split()}
        protected = spelt | {*COLOUR_OF, *NUMBERS}.union(*WORDS.values())
        self.speller = Speller(lexicon.word_counts, lexicon.pair_counts, protected)
        self.links = lru_cache(None)(self._find_links)

    def tokens(self, text: str) -> list[str]:
        return self.speller.correct(tokenize(text))

    def read(self, text: str) -> Graph:
        return parse(self.tokens(text), self.names)

    def _find_links(self, name: str) -> list[Link]:
        return [link for label in self.labels if (link := self.lexicon.link(name, label))]


def _rows(keys: Iterable[str]) -> dict[str, int]:
    return {key: row for row, key in enumerate(keys, start=1)}
