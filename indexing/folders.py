"""A folder as a gallery."""

import os
from collections.abc import Iterator
from pathlib import Path

from indexing.errors import InputError
from indexing.gallery import Gallery, gallery_of_files
from indexing.images import SUFFIXES, looks_like_image
from indexing.progress import notice, some_names

# What file managers and archivers leave beside pictures: thumbnails and metadata, never the user's own files.
_SYSTEM_NAMES = frozenset({"__MACOSX", "@eaDir", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".thumbnails"})


def walk_files(folder: Path) -> list[tuple[str, str]]:
    """Every file below a folder as (relative path with forward slashes, absolute path), sorted."""
    root = folder.resolve()
    return sorted(_walk(str(root), "", frozenset({str(root)})))


def _walk(folder: str, prefix: str, ancestors: frozenset[str]) -> Iterator[tuple[str, str]]:
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        notice(f"Skipped {folder}: {error.strerror}")
        return
    for entry in entries:
        if entry.name in _SYSTEM_NAMES or entry.name.startswith(("._", ".Trash")):
            continue
        if not entry.is_dir():
            if entry.is_file() or entry.is_symlink():  # a broken link is reported when it is read
                yield prefix + entry.name, entry.path
        elif (real := os.path.realpath(entry.path)) not in ancestors:  # a link can lead back up
            yield from _walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real})


def open_folder(folder: Path) -> Gallery:
    """All images below a folder, by extension or else by content. An image's id is its relative path."""
    ids, paths, others = [], [], []
    for item, path in walk_files(folder):
        if item[item.rfind(".") :].lower() in SUFFIXES or looks_like_image(Path(path)):
            ids.append(item)
            paths.append(path)
        else:
            others.append(item)
    if not ids:
        raise InputError(f"no images found in {folder}")
    if others:
        notice(f"Skipped, not images: {some_names(others)}")
    return gallery_of_files(folder.resolve().name, ids, paths)
