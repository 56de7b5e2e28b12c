"""Counts the words of the training descriptions, and which labels their names turn out to mean."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from indexing.rooms.room import Room
from training.rooms.corpus import Corpus
from zoo.datasets.rooms import place_of
from zoo.methods.relations.candidates import Node, plant
from zoo.methods.relations.lexicon import Lexicon, Reader
from zoo.rooms.names import PLACES, UNREMARKABLE, canonical, is_kind_of, tokenize

MIN_ROOMS = 8  # a word needs this many rooms to get a vector: fewer, and it would only name those rooms
OUTSIDE_WORD_COUNT = 0.5


def build_lexicon(corpus: Corpus, english: Iterable[str] = ()) -> tuple[Lexicon, list[list[Node]]]:
    """Also each description's nodes. `english` are real words that the speller should leave alone."""
    sentences = [[".", *tokenize(row.text), "."] for row in corpus.descriptions]
    words = Counter(word for sentence in sentences for word in sentence)
    pairs = Counter(" ".join(pair) for sentence in sentences for pair in pairwise(sentence))
    real = dict.fromkeys(english, OUTSIDE_WORD_COUNT)
    held = Counter(label for room in corpus.rooms.values() for label in {canonical(o.label) for o in room.objects})
    lexicon = Lexicon(
        labels={label: round(count / len(corpus.rooms), 4) for label, count in sorted(held.items())},
        word_counts=real | {word: count for word, count in words.items() if count > 2 or word in real},
        pair_counts={pair: count for pair, count in pairs.items() if count > 1},
    )
    reader = Reader(lexicon, lexicon.labels)
    forests = [plant(reader.read(row.text), style_of(row.source)) for row in corpus.descriptions]

    things, relations, meant = defaultdict(set), defaultdict(set), defaultdict(set)
    for row, nodes in zip(corpus.descriptions, forests, strict=True):
        place = place_of(row.room)
        for node in nodes:
            for word in node.words:
                things[word].add(place)
            for word in node.relation:
                relations[word].add(place)
        if (
            nodes
            and nodes[0].name not in PLACES
            and (label := _meaning(nodes[0].name, corpus.rooms[row.room], row.target))
        ):
            meant[nodes[0].name, label].add(place)
    lexicon.thing_words = sorted(word for word, places in things.items() if len(places) >= MIN_ROOMS)
    lexicon.relation_words = sorted(word for word, places in relations.items() if len(places) >= MIN_ROOMS)
    uses: Counter[str] = Counter()
    for (name, _), places in meant.items():
        uses[name] += len(places)
    for (name, label), places in sorted(meant.items()):
        if len(places) >= 2 and len(places) / uses[name] >= 0.02 and (name not in UNREMARKABLE or name == label):
            lexicon.meanings.setdefault(name, {})[label] = round(len(places) / (uses[name] + 2), 3)
    return lexicon, forests


def style_of(source: str) -> str:
    """Free descriptions, which is what visitors write, have no style of their own."""
    return "" if source in ("scanrefer", "scenedepict") else source


def _meaning(name: str, room: Room, target: int | None) -> str | None:
    """The described object's label, unless the name more likely speaks of something else in the room."""
    labels = {item.id: canonical(item.label) for item in room.objects}
    if target is None or target not in labels:
        return None
    others = any(is_kind_of(label, name) for label in labels.values())
    return labels[target] if is_kind_of(labels[target], name) or not others else None
