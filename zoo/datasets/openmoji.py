"""A benchmark that needs no files, made from emoji names: "woman farmer" to "woman cook" is "cook instead of farmer".

A triplet belongs to the split of its target. `train` names no emoji of `dev` or `val`, not even in its gallery.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.openmoji import open_openmoji
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet
from zoo.datasets.differences import changed_words

TRIPLETS_PER_KIND = {"train": 1500, "dev": 100, "val": 100}  # at most
_SPLIT_OF_BUCKET = ("train",) * 13 + ("dev",) * 3 + ("val",) * 4
_SWAPS = ("{new} instead of {old}", "{new}, not {old}", "{new} rather than {old}")
WORDINGS = {
    "subject": (*_SWAPS, "{new}", "change {old} to {new}"),
    "role": (*_SWAPS, "{new}", "the same person, but {new}"),
    "colour": (*_SWAPS, "in {new}", "make it {new}", "the same but {new}"),
    "detail": ("{new}", "the same, but {new}", "now {new}"),
    "gender": (*_SWAPS, "{new}", "change the {old} to {new}"),
    "skin tone": ("{new}", "with {new}", "the same with {new}", "change to {new}"),
}
_MOST_NEW_WORDS = 3
_TONE = re.compile(r" (medium-light|medium-dark|light|medium|dark) skin tone")
_PEOPLE = {"man", "woman", "person", "men", "women", "people"}
_COLOURS = {"red", "orange", "yellow", "green", "blue", "purple", "brown", "black", "white", "grey", "pink"}
_FILLERS = {"with", "of", "in", "on", "and", "the", "a", "no", "without"}
# Names that do not describe their picture or differ in nothing one could see, and an insult.
_LEFT_OUT = re.compile(
    r"^(flag of|family|kiss |couple|input|middle finger)|button|clock|-thirty|facing right|^(person|people) "
)


class _Change(NamedTuple):
    reference: int
    target: int
    kind: str
    old: str
    new: str


@cache
def read(root: Path | None, split: str) -> Dataset:
    if root is not None:
        raise InputError("openmoji is built in: leave out ROOT")
    if split not in TRIPLETS_PER_KIND:
        raise InputError(f"openmoji has no split {split!r}, only {', '.join(TRIPLETS_PER_KIND)}")
    gallery = open_openmoji()
    ids, titles = gallery.ids, gallery.columns["title"]
    splits = [split_of(title) for title in titles]
    allowed = [split != "train" or found == split for found in splits]
    changes = [change for change in _changes(titles) if splits[change.target] == split and allowed[change.reference]]
    draw = random.Random(split).random  # the one method whose sequence Python promises to keep
    triplets: list[Triplet] = []
    for kind, wordings in WORDINGS.items():
        shuffled = sorted((change for change in changes if change.kind == kind), key=lambda _: draw())
        for change in shuffled[: TRIPLETS_PER_KIND[split]]:
            usable = [wording for wording in wordings if change.old or "{old}" not in wording]
            text = usable[int(draw() * len(usable))].format(old=change.old, new=change.new)
            pair = ids[change.reference], (text,), (ids[change.target],)
            triplets.append(Triplet(f"{split}-{len(triplets)}", *pair, tags=(kind,)))
    listed = [item for item, keep in zip(ids, allowed, strict=True) if keep]
    return Dataset("openmoji", split, triplets, {ALL: listed}, gallery, Protocol())


def split_of(title: str) -> str:
    """Every skin tone, gender and direction of an emoji falls in one split."""
    words = _TONE.sub("", title).removesuffix(" facing right").split()
    family = " ".join(word for word in words if word not in _PEOPLE)
    return _SPLIT_OF_BUCKET[int(digest_of(family)[:8], 16) % len(_SPLIT_OF_BUCKET)]


def _changes(titles: Sequence[str]) -> Iterator[_Change]:
    """Every pair of names that differ in one thing."""
    rows: dict[str, dict[str, int]] = defaultdict(dict)  # by name, then by skin tone
    for row, title in enumerate(titles):
        if len(tones := _TONE.findall(title)) < 2 and not _LEFT_OUT.search(title):
            rows[_TONE.sub("", title)]["".join(tones)] = row
    for by_tone in rows.values():
        for old, new in permutations(by_tone, 2):
            if new in ("light", "medium", "dark") and new not in old:  # medium-dark is too like either
                yield _Change(by_tone[old], by_tone[new], "skin tone", "", f"{new} skin tone")
    names_with = defaultdict(list)
    for name in rows:
        for word in set(name.split()) - _FILLERS:
            names_with[word].append(name)
    for before, after in sorted({pair for names in names_with.values() for pair in permutations(names, 2)}):
        old, new = changed_words(before, after)
        if kind := _kind(before.split(), old.split(), new.split()):
            for tone in sorted(rows[before].keys() & rows[after].keys()):
                yield _Change(rows[before][tone], rows[after][tone], kind, old, new)


def _kind(name: list[str], old: list[str], new: list[str]) -> str | None:
    if not 0 < len(new) <= _MOST_NEW_WORDS or _FILLERS & {*old[-1:], new[-1]}:
        return None
    swap = len(old) == len(new) == 1
    if _PEOPLE & {*old, *new}:
        return "gender" if swap and {*old, *new} in ({"man", "woman"}, {"men", "women"}) else None
    if _PEOPLE & set(name):
        return "role" if name[0] in _PEOPLE and len(name) - len(old) == 1 else None
    if swap:
        return "colour" if {*old, *new} <= _COLOURS else "subject"
    return None if old else "detail"
