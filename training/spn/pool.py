"""The pool of training images, in which each picture stands once: a copy of the target must not be a negative."""

import numpy as np

from indexing.digests import digest, digest_of
from indexing.gallery import Gallery
from indexing.images import load_image
from indexing.index import stored_features
from zoo.image_encoder import PREPROCESSING_VERSION


def distinct_images(gallery: Gallery) -> tuple[Gallery, dict[str, int]]:
    """The first of each group of images with the same pixels, and every readable id's row among them."""

    def pixel_digest(row: int) -> np.ndarray:
        image = load_image(gallery.locate(row))
        return np.frombuffer(bytes.fromhex(digest(image.tobytes() + repr(image.size).encode())), np.uint8)

    store = digest_of("pixel digests", PREPROCESSING_VERSION)
    digests, readable = stored_features(
        store, gallery.digests, pixel_digest, np.asarray, batch_size=512, label="Looking for copies"
    )
    groups: dict[bytes, int] = {}
    firsts, rows = list[int](), dict[str, int]()
    for row in np.flatnonzero(readable).tolist():
        rows[gallery.ids[row]] = group = groups.setdefault(digests[row].tobytes(), len(firsts))
        if group == len(firsts):
            firsts.append(row)
    return gallery.select(firsts), rows
