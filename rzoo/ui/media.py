"""Pictures for the page. Only what is written under `public_folder` is served, never a gallery's own files."""

from pathlib import Path
from urllib.parse import quote

from indexing.cache import atomic_path, cache_dir
from indexing.digests import file_digest
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.thumbnails import thumbnail_jpeg


def public_folder(*parts: str) -> Path:
    """Any visitor can fetch what is here, so it is no place for uploads or anything derived from them."""
    return cache_dir("public", *parts)


def file_url(path: Path) -> str:
    """The page's address for a file under `public_folder`."""
    return f"gradio_api/file={quote(path.as_posix())}"


def thumbnail(gallery: Gallery, row: int) -> Path:
    """A small JPEG of a gallery item, without the original's metadata. Its name is the item's digest."""
    content = gallery.digests[row]
    path = public_folder("thumbnails", content[:2]) / f"{content}.jpg"
    if not path.exists():
        with atomic_path(path) as scratch:
            scratch.write_bytes(thumbnail_jpeg(gallery.locate(row)))
    return path


def shown_item(gallery: Gallery, file: Path) -> str | None:
    """The gallery item that a file is, or is the thumbnail of."""
    content = file_digest(file)
    for row in gallery.rows_with(file.stem)[:1]:
        if file_digest(thumbnail(gallery, row)) == content:
            return gallery.ids[row]
    return next((gallery.ids[row] for row in gallery.rows_with(content)), None)


def thumbnail_url(gallery: Gallery, row: int) -> str:
    """Empty for a file that has gone since it was indexed; the card then shows its title alone."""
    try:
        return file_url(thumbnail(gallery, row))
    except InputError:
        return ""
