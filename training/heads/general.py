"""Pictures and wording from outside the catalogue. Both halves of the pair train on all of it."""

from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.gallery import gallery_of_files
from indexing.tables import read_text
from training.heads.settings import BundledSettings
from training.heads.task import Source
from training.triplets.generate import pool_vectors
from training.triplets.generation import Generated
from training.triplets.options import TripletOptions
from training.triplets.pairs import window_pairs
from training.triplets.pool import pool_of
from zoo.datasets import BUILT_IN, open_dataset

_NEIGHBOURS = (1, 30)  # the ranks that a photo's references come from
_REFERENCES = 10


def openmoji_source(share: float) -> Source:
    dataset = open_dataset(BUILT_IN, None, "train")
    pictures = dataset.images.select([dataset.images.rows[item] for item in dataset.ids])
    rows = pictures.rows
    return Source(pictures, share, [Generated(rows[t.reference], rows[t.target], t.captions) for t in dataset.triplets])


def flickr_source(root: Path, settings: BundledSettings) -> Source:
    """A photo is the target of similar photos, with its shortest caption as the text."""
    if not (lists := root / "Flickr8k_text").is_dir():
        raise InputError(f"{root} has no Flickr8k_text: give --flickr, the folder of Flickr8k, or --flickr-share 0")
    names = read_text(lists / "Flickr_8k.trainImages.txt").split()[: settings.flickr_photos]
    lines = (line.partition("\t") for line in read_text(lists / "Flickr8k.token.txt").splitlines())
    longest_first = sorted(lines, key=lambda parts: -len(parts[2]))
    captions = {key.partition("#")[0]: text.strip(" .") for key, _, text in longest_first if len(text.split()) > 3}
    names = [name for name in names if name in captions]
    pool = pool_of(gallery_of_files("Flickr8k", names, [root / "Flicker8k_Dataset" / name for name in names]))
    vectors = pool_vectors(pool, TripletOptions(model=settings.model, device=settings.device))
    pairs = window_pairs(vectors, np.arange(len(vectors)), _NEIGHBOURS, _REFERENCES, np.random.default_rng(0))
    ids = pool.gallery.ids
    triplets = [Generated(other, photo, (captions[ids[photo]],)) for photo, other in pairs.tolist()]
    return Source(pool.gallery, settings.flickr_share, generated=triplets)
