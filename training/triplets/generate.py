"""Caption, pair, word and perhaps rewrite."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from torch.nn.functional import normalize

from indexing.errors import InputError
from indexing.search import unit_vectors
from training.spn.features import encode_all
from training.triplets.captions import caption_pool
from training.triplets.edits import edit_pairs, edit_wordings
from training.triplets.generation import Caption, Generated, Generation, Pool
from training.triplets.options import TripletOptions
from training.triplets.pairs import random_pairs, window_pairs
from training.triplets.rewrite import rewrite_texts
from training.triplets.templates import fill_templates
from training.triplets.vocabulary import named_traits
from zoo.language_model import LanguageModel, open_language_model
from zoo.retriever import load_image_model


def generate(pool: Pool, options: TripletOptions) -> Generation:
    """The pairs depend on the pool, the pairing options and the seed, and not on the wording."""
    if options.references == "annotated" and not pool.annotated:
        raise InputError("--references annotated needs a benchmark's own triplets: give --dataset")
    if len(pool.gallery) < 2:
        raise InputError(f"{pool.gallery.name} has {len(pool.gallery)} distinct readable pictures, and a pair takes 2")
    language_model = open_language_model(options.language_model, options.device) if options.language_model else None
    captions, random = caption_pool(pool, options), np.random.default_rng(options.seed)
    rows = np.array(list(captions))
    starts = np.flatnonzero(np.isin(rows, pool.annotated if options.references == "annotated" else rows))
    if not len(starts):
        raise InputError("no reference of the benchmark's triplets has a caption")
    if options.edits:
        triplets = _edits(pool, captions, starts, options)
    else:
        triplets = _templated(pool, captions, starts, options, random)
    if options.keep and options.keep < len(triplets):
        triplets = [triplets[row] for row in np.sort(random.choice(len(triplets), options.keep, replace=False))]
    if language_model:
        triplets = _rewritten(triplets, captions, language_model, options)
    return Generation(pool, captions, triplets)


def _edits(pool: Pool, captions: Mapping[int, Caption], starts: np.ndarray, options: TripletOptions) -> list[Generated]:
    rows, traits = list(captions), [caption.traits or named_traits(caption.text) for caption in captions.values()]
    pairs = edit_pairs(pool_vectors(pool, options)[rows], traits, starts, options.per_reference)
    if not (triplets := [Generated(rows[r], rows[t], edit_wordings(change)) for r, t, change in pairs]):
        raise InputError(f"no two pictures of {pool.gallery.name} differ in just one trait, such as colour or kind")
    return triplets


def _templated(
    pool: Pool,
    captions: Mapping[int, Caption],
    starts: np.ndarray,
    options: TripletOptions,
    random: np.random.Generator,
) -> list[Generated]:
    rows = np.array(list(captions))
    if options.window:
        pairs = window_pairs(pool_vectors(pool, options)[rows], starts, options.window, options.per_reference, random)
    else:
        pairs = random_pairs(len(rows), starts, options.per_reference, random)
    return [
        Generated(reference, target, fill_templates(captions[reference].text, captions[target].text, options.templates))
        for reference, target in rows[pairs].tolist()
    ]


def pool_vectors(pool: Pool, options: TripletOptions) -> np.ndarray:
    """One unit vector a picture."""
    vectors = unit_vectors(encode_all(pool.gallery, load_image_model(options.model, options.device).gallery_encoder))
    return (normalize(vectors.mean(dim=1), dim=-1) if vectors.ndim == 3 else vectors).numpy()


def _rewritten(
    triplets: list[Generated], captions: Mapping[int, Caption], model: LanguageModel, options: TripletOptions
) -> list[Generated]:
    """As in the paper, the model reads the target's caption where that is the only template, and else template 0."""
    alone = set(options.templates) == {2}

    def source(triplet: Generated) -> str:
        if alone or options.edits:
            return triplet.texts[0]
        before, after = (captions[row].text.removesuffix(".") for row in (triplet.reference, triplet.target))
        return fill_templates(before, after, [0])[0]

    texts = rewrite_texts(list(map(source, triplets)), model, options.rewrite == "restyle", alone, options.seed)
    return [replace(triplet, rewritten=text) for triplet, text in zip(triplets, texts, strict=True)]
