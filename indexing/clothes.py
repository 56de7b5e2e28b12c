"""The built-in photo gallery: a CC0 set of clothes, fetched from its source when it is first chosen."""

import csv
import io
import json
import os
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from indexing.cache import cache_dir
from indexing.catalogue.kept import keep_bytes, kept_files, scratch_file
from indexing.errors import InputError, first_line
from indexing.fetch import fetch, web_client
from indexing.gallery import Example, Gallery, gallery_of_files
from indexing.progress import progress
from indexing.tables import read_json

NAME = "clothes"
REPOSITORY = "https://github.com/alexeygrigorev/clothing-dataset"
COMMIT = "7ed86a9cc56763b6acb35e41cb35184e43a5d218"
CREDIT = (
    f"Photos from the [clothing dataset]({REPOSITORY}) by Alexey Grigorev and contributors, "
    "[CC0](https://creativecommons.org/publicdomain/zero/1.0/)."
)
EXAMPLES = (
    Example("images/6e143162-9472-43c3-8db1-04eeea838ae8.jpg", "in red"),
    Example("images/c40c81ed-b4df-43e9-adba-5b0f6e71228f.jpg", "has stripes"),
    Example("images/30021bac-2f3c-4405-a887-9d6cdfef2e83.jpg", "is white instead of black"),
    Example("images/4de87d5d-6ca4-4a62-9545-c1e281c0bbbe.jpg", "is checked, with long sleeves"),
    Example("images/42a11cd4-2bb3-4db6-9bd3-baeac481b92d.jpg", "change it to shorts"),
    Example("images/bad20a08-adb1-4903-af0b-7b64b32b8e2c.jpg", "has a floral print"),
)
_TABLE, _LABELS = "images.csv", "labels.json"
_UNLABELLED = ("Not sure", "Other", "Skip")
_MEGABYTES = 161  # for the progress bar: the server does not always announce a size
_MAX_BYTES, _MAX_SECONDS = 2**29, 3600


def open_clothes() -> Gallery:
    """The labelled photos of adults' clothes. RZOO_CLOTHES_URL names a mirror of the source's ZIP archive."""
    folder = cache_dir(NAME, COMMIT)
    with FileLock(folder / ".lock"):
        labels, photos = _installed(folder) or _install(folder)
    ids, titles = [f"images/{name}" for name in labels], list(labels.values())
    gallery = gallery_of_files(NAME, ids, [photos[name] for name in labels], {"label": titles, "title": titles})
    return replace(gallery, credit=CREDIT, examples=[example for example in EXAMPLES if example.item in gallery.rows])


def _installed(folder: Path) -> tuple[dict[str, str], dict[str, str]] | None:
    """Each photo's label and its file, if all are there and intact."""
    if not (listed := kept_files(folder, [_LABELS])):
        return None
    labels = read_json(Path(listed[_LABELS]))
    photos = kept_files(folder, labels)
    return (labels, photos) if len(photos) == len(labels) else None


def _install(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    link = os.environ.get("RZOO_CLOTHES_URL") or f"{REPOSITORY}/archive/{COMMIT}.zip"
    archive = folder / "source.zip"  # it outlasts a kill or a full disk during the unpacking
    try:
        if not archive.exists():
            _download(link, archive)
        installed = _unpack(archive, folder)
    except (InputError, zipfile.BadZipFile, zlib.error, KeyError) as error:
        archive.unlink(missing_ok=True)
        host = urlsplit(link).hostname  # visitors read this, and a mirror's address may hold a password
        raise InputError(f"cannot fetch the gallery {NAME} from {host}: {first_line(error)}") from error
    archive.unlink()
    return installed


def _download(link: str, archive: Path) -> None:
    shown = 0

    def received(count: int) -> None:
        nonlocal shown
        if (megabytes := min(count // 10**6, _MEGABYTES)) > shown:
            advance(megabytes - shown)
            shown = megabytes

    bar = progress(f"Downloading {NAME} (MB)", _MEGABYTES)
    with bar as advance, web_client() as client, scratch_file(archive.parent) as scratch:
        fetch(client, link, scratch, _MAX_BYTES, _MAX_SECONDS, received)
        scratch.replace(archive)


def _unpack(archive: Path, folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    with zipfile.ZipFile(archive) as source:
        members = {name.rpartition("/")[2]: name for name in source.namelist()}
        labels = {
            f"{row['image']}.jpg": row["label"]
            for row in csv.DictReader(io.StringIO(source.read(members[_TABLE]).decode("utf-8-sig")))
            if row["kids"] == "False"
            and row["label"] not in _UNLABELLED
            and re.fullmatch(r"[\w-]+", row["image"])
            and f"{row['image']}.jpg" in members  # the source has a few rows without a file
        }
        if not labels:
            raise InputError("the archive holds none of its photos")
        photos = {name: keep_bytes(folder, name, source.read(members[name])) for name in labels}
    keep_bytes(folder, _LABELS, json.dumps(labels).encode())
    return labels, photos
