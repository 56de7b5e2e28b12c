"""The small copy of a picture that the page shows and a published gallery holds."""

import io
from pathlib import Path

from indexing.images import load_image

THUMBNAIL_SIDE = 288


def thumbnail_jpeg(picture: Path) -> bytes:
    """Always encoded afresh from pixels, so neither metadata nor a file that is no picture can get through."""
    image = load_image(picture, THUMBNAIL_SIDE)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.info.clear()
    image.save(encoded := io.BytesIO(), "JPEG", quality=88)
    return encoded.getvalue()
