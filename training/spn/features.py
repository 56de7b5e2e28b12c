"""The frozen features of a pool, for which each image goes through the image network once."""

from dataclasses import dataclass

import numpy as np
import torch

from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.index import build_index, stored_features
from indexing.openmoji import FOLDER, open_openmoji
from zoo.composed import ComposedModel
from zoo.image_encoder import ImageEncoder
from zoo.token_model import TokenModel


@dataclass(frozen=True, eq=False)
class SomeRows:
    """Features kept for only some rows of a pool, and indexed by the pool's rows."""

    rows: np.ndarray  # sorted
    features: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.features[np.searchsorted(self.rows, rows)]


def frozen_features(
    model: ComposedModel, pool: Gallery, references: np.ndarray
) -> tuple[np.ndarray, np.ndarray | SomeRows]:
    """The gallery features of the pool, and what the query side reads of the rows in `references`.

    The latter can be a megabyte an image, so they are kept for references only, in fp16 and memory-mapped.
    """
    if model.reference_encoder.fingerprint == model.gallery_encoder.fingerprint:
        features = encode_all(pool, model.gallery_encoder)
        return features, features
    rows = np.unique(references)
    chosen = pool.select(rows.tolist())
    tokens = encode_all(chosen, model.reference_encoder)
    if isinstance(model, TokenModel):
        _store_pooled(model, chosen, tokens)
    return encode_all(pool, model.gallery_encoder), SomeRows(rows, tokens)


def encode_all(gallery: Gallery, encoder: ImageEncoder) -> np.ndarray:
    _store_shipped(gallery, encoder)
    index = build_index(gallery, encoder)
    if len(index.gallery) < len(gallery):  # the triplets' rows would no longer line up
        raise InputError("a training image that could be read before no longer can: restore or remove it")
    return index.features


def _store_shipped(gallery: Gallery, encoder: ImageEncoder) -> None:
    """A pool that draws on the built-in gallery finds its pictures in the store, since their vectors are shipped."""
    emoji = open_openmoji()
    if (FOLDER / f"{encoder.fingerprint}.npy").exists() and not set(emoji.digests).isdisjoint(gallery.digests):
        read = build_index(emoji, encoder).features.__getitem__
        stored_features(encoder.fingerprint, emoji.digests, read, np.asarray, batch_size=4096, label="Copying vectors")


def _store_pooled(model: TokenModel, gallery: Gallery, tokens: np.ndarray) -> None:
    @torch.no_grad()
    def pool(batch: np.ndarray) -> np.ndarray:
        return model.pool(torch.from_numpy(batch).to(model.compute.device, torch.float32)).half().cpu().numpy()

    fingerprint = model.gallery_encoder.fingerprint
    stored_features(fingerprint, gallery.digests, tokens.__getitem__, pool, batch_size=64, label="Pooling references")
