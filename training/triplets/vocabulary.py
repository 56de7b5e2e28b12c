"""Traits in everyday words: scored on pictures by the backbone, or found in captions."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch

from indexing.gallery import Gallery
from indexing.search import unit_vectors
from training.spn.features import encode_all
from training.triplets.generation import Caption
from zoo.composed import ComposedModel

_ARTICLE = re.compile(r"^((?:in|on|at) )?(?:(?:an?|the) )?")


@dataclass(frozen=True)
class Trait:
    prompt: str
    terms: Sequence[str]
    none: Sequence[str] = ()


@cache
def vocabulary() -> dict[str, Trait]:
    stored = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        name: Trait(**trait | {"terms": [term.strip() for term in trait["terms"].split(",")]})
        for name, trait in stored.items()
    }


@torch.no_grad()
def score_vocabulary(gallery: Gallery, model: ComposedModel) -> dict[int, Caption]:
    """A captioner that costs one matrix product: each trait's closest term."""
    vectors = unit_vectors(encode_all(gallery, model.gallery_encoder), model.compute.device)
    traits: list[dict[str, str]] = [{} for _ in vectors]
    for name, trait in vocabulary().items():
        prompts = [*map(trait.prompt.format, trait.terms), *trait.none]
        model.prepare_texts(prompts)
        for row, best in enumerate((vectors @ model.from_texts(prompts).T).argmax(dim=1).tolist()):
            if best < len(trait.terms):
                traits[row][name] = trait.terms[best]
    return {row: Caption(", ".join(found.values()), found) for row, found in enumerate(traits)}


def named_traits(text: str) -> dict[str, str]:
    """Each trait's first term in a caption."""
    found = ((name, terms, pattern.search(text.lower())) for name, (pattern, terms) in _patterns().items())
    return {name: terms[match[1]] for name, terms, match in found if match}


@cache
def _patterns() -> dict[str, tuple[re.Pattern[str], dict[str, str]]]:
    patterns = {}
    for name, trait in vocabulary().items():
        terms = {_ARTICLE.sub("", term): term for term in trait.terms}
        choices = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
        patterns[name] = re.compile(rf"(?<![\w-])({choices})(?:e?s)?\b"), terms
    return patterns
