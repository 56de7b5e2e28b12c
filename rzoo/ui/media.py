"""Pictures for the page. Only what is written under `public_folder` is served, never a gallery's own files."""

import os
from pathlib import Path
from urllib.parse import quote

from indexing.cache import atomic_path, cache_dir
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.images import load_image

THUMBNAIL_SIDE = 288


def public_folder(*parts: str) -> Path:
    """Any visitor can fetch what is here, so it is no place for uploads or anything derived from them."""
    return cache_dir("public", *parts)


def file_url(path: Path) -> str:
    """The page's address for a file under `public_folder`."""
    return f"gradio_api/file={quote(os.fspath(path.as_posix()))}"


def thumbnail(gallery: Gallery, row: int) -> Path:
    """A small JPEG of a gallery item, without the original's metadata. Its name is the item's digest."""
    content = gallery.digests[row]
    path = public_folder("thumbnails", content[:2]) / f"{content}.jpg"
    if not path.exists():
        image = load_image(gallery.locate(row), THUMBNAIL_SIDE)
        image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        image.info.clear()
        with atomic_path(path) as scratch:
            image.save(scratch, quality=88)
    return path


def thumbnail_url(gallery: Gallery, row: int) -> str:
    """Empty for a file that has gone since it was indexed; the card then shows its title alone."""
    try:
        return file_url(thumbnail(gallery, row))
    except InputError:
        return ""
