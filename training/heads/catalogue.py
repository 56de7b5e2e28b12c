"""The bundled pair's main source: annotated triplets, and positives generated from their catalogue."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from training.heads.settings import BundledSettings
from training.heads.task import Source
from training.triplets.captions import caption_pool
from training.triplets.edits import Change, edit_pairs, edit_wordings
from training.triplets.generation import Caption, Generated
from training.triplets.options import TripletOptions
from training.triplets.pool import pool_of
from zoo.datasets.dataset import Dataset

_PATTERNS = {"strip": "striped", "check": "checked", "print": "printed", "solid": "solid"}  # as titles spell them
_Traits = Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Catalogue:
    sources: Sequence[Source]  # one for each category
    held_out: Dataset | None


def read_catalogue(dataset: Dataset, root: Path, settings: BundledSettings, share: float) -> Catalogue:
    """The categories count equally, as they do in the scores."""
    options = TripletOptions(captions=str(root / settings.catalogue), columns=("title", *settings.traits))
    pool = pool_of(dataset.require_images(), root)
    captions = caption_pool(pool, options)
    brands = {row: _brand(caption) for row, caption in captions.items()}
    if unknown := set(settings.held_out) - set(brands.values()):
        raise InputError(f"no title in {settings.catalogue} starts with the brand {min(unknown)!r} (in lower case)")
    traits = {row: _traits(caption) for row, caption in captions.items()}
    rows = {item: row for item, row in pool.rows.items() if row in brands and brands[row] not in settings.held_out}
    usable = [
        t for t in dataset.triplets if t.reference in rows and rows.get(t.target) not in (None, rows[t.reference])
    ]
    # Each distinct text must be encoded, so captions are joined in one order only.
    annotated = [Generated(rows[t.reference], rows[t.target], (t.text, t.text, *t.wordings[2:])) for t in usable]
    wordings, sources = cache(_Phrasebook(annotated, traits)), []
    for category, items in dataset.galleries.items():
        own = sorted({rows[item] for item in items if item in rows})
        edits = _edits(own, captions, traits, settings.per_reference) if settings.positives else ()
        generated = [Generated(reference, target, wordings(change)) for reference, target, change in edits]
        given = [triplet for triplet, found in zip(annotated, usable, strict=True) if found.category == category]
        if given := _renumbered(given, own):
            part = share / len(dataset.galleries)
            sources.append(Source(pool.gallery.select(own), part, given, _renumbered(generated, own)))
    if not sources:
        raise InputError(f"no triplet of {dataset} is left to train on")
    held = {item for item, row in pool.rows.items() if brands.get(row) in settings.held_out}
    return Catalogue(sources, _restricted(dataset, held) if held else None)


class _Phrasebook:
    """Words a generated change as the annotated triplets word it, and by the templates."""

    def __init__(self, annotated: Sequence[Generated], traits: Mapping[int, _Traits]) -> None:
        self.said: dict[Change, list[str]] = defaultdict(list)
        olds: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for triplet in annotated:
            before, after = traits[triplet.reference], traits[triplet.target]
            changes = [Change(name, old, after[name]) for name, old in before.items() if after.get(name, old) != old]
            if len(changes) == 1:
                self.said[change := changes[0]] += triplet.texts
                for text in triplet.texts:
                    olds[change.trait, change.new, text].add(change.old)
        self.for_any_old: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (trait, new, text), seen in olds.items():
            if len(seen) > 1:  # so it names neither
                self.for_any_old[trait, new].append(text)

    def __call__(self, change: Change) -> tuple[str, ...]:
        return *self.said[change], *self.for_any_old[change.trait, change.new], *edit_wordings(change)


def _edits(
    rows: Sequence[int], captions: Mapping[int, Caption], traits: Mapping[int, _Traits], count: int
) -> Iterator[tuple[int, int, Change]]:
    """Within a brand, by the likeness of titles: pairs chosen by the backbone would teach only what it knows."""
    brands = defaultdict(list)
    for row in rows:
        brands[_brand(captions[row])].append(row)
    for own in brands.values():
        vectors = _word_vectors([captions[row].text for row in own])
        pairs = edit_pairs(vectors, [traits[row] for row in own], np.arange(len(own)), count)
        yield from ((own[reference], own[target], change) for reference, target, change in pairs)


def _word_vectors(titles: Sequence[str]) -> np.ndarray:
    """Rare words weigh most. A random part breaks ties, or every reference would get the same few targets."""
    words = [set(re.findall(r"\w+", title.lower())) for title in titles]
    known = sorted(set().union(*words))
    has = np.array([[word in found for word in known] for found in words], float)
    weighted = has * np.log((len(titles) + 1) / has.sum(axis=0))
    ties = np.random.default_rng(0).normal(0, 0.1, (len(titles), 32))
    return np.hstack([weighted / np.linalg.norm(weighted, axis=1, keepdims=True), ties])


def _brand(caption: Caption) -> str:
    return re.split(r"\W", caption.text.lower())[0]


def _traits(caption: Caption) -> _Traits:
    named = [pattern for stem, pattern in _PATTERNS.items() if stem in caption.text.lower()]
    return {**caption.traits, "pattern": named[0]} if named else caption.traits


def _renumbered(triplets: Sequence[Generated], rows: Sequence[int]) -> list[Generated]:
    places = {row: place for place, row in enumerate(rows)}
    inside = (t for t in triplets if t.reference in places and t.target in places)
    return [Generated(places[t.reference], places[t.target], t.texts) for t in inside]


def _restricted(dataset: Dataset, items: set[str]) -> Dataset:
    triplets = [t for t in dataset.triplets if {t.reference, *t.targets} <= items]
    if not triplets:
        raise InputError(f"the held-out brands have no triplet in {dataset}")
    galleries = {name: [item for item in dataset.galleries[name] if item in items] for name in dataset.galleries}
    asked = {triplet.category for triplet in triplets}
    return replace(dataset.with_triplets(triplets), galleries={k: v for k, v in galleries.items() if k in asked})
