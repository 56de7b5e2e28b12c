"""From what the user typed to a gallery."""

from pathlib import Path

from indexing import openmoji
from indexing.errors import InputError
from indexing.folders import open_folder
from indexing.gallery import Gallery

DEFAULT_GALLERY = openmoji.NAME


def open_gallery(source: str | Path = DEFAULT_GALLERY) -> Gallery:
    if source == openmoji.NAME:
        return openmoji.open_openmoji()
    path = Path(source).expanduser()
    if path.is_dir():
        return open_folder(path)
    raise InputError(f"no gallery {str(source)!r}: give a folder or the name {openmoji.NAME}")
