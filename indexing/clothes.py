"""The built-in photo gallery: a CC0 set of clothes, fetched from its source when it is first chosen."""

import csv
import io
import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from indexing.cache import atomic_path, cache_dir
from indexing.catalogue.table import open_catalogue
from indexing.errors import InputError, first_line
from indexing.fetch import fetch, web_client
from indexing.gallery import Example, Gallery
from indexing.progress import progress

NAME = "clothes"
REPOSITORY = "https://github.com/alexeygrigorev/clothing-dataset"
COMMIT = "7ed86a9cc56763b6acb35e41cb35184e43a5d218"
CREDIT = (
    f"Photos from the [clothing dataset]({REPOSITORY}) by Alexey Grigorev and contributors, "
    "[CC0](https://creativecommons.org/publicdomain/zero/1.0/)."
)
EXAMPLES = (
    Example("images/6e143162-9472-43c3-8db1-04eeea838ae8.jpg", "is red instead of blue"),
    Example("images/c40c81ed-b4df-43e9-adba-5b0f6e71228f.jpg", "has stripes"),
    Example("images/30021bac-2f3c-4405-a887-9d6cdfef2e83.jpg", "is white instead of black"),
    Example("images/4de87d5d-6ca4-4a62-9545-c1e281c0bbbe.jpg", "is checked, with long sleeves"),
    Example("images/42a11cd4-2bb3-4db6-9bd3-baeac481b92d.jpg", "change it to shorts"),
    Example("images/bad20a08-adb1-4903-af0b-7b64b32b8e2c.jpg", "has a floral print"),
)
_TABLE = "images.csv"
_UNLABELLED = ("Not sure", "Other", "Skip")
_MEGABYTES = 161  # for the progress bar: the server does not always announce a size
_MAX_BYTES, _MAX_SECONDS = 2**29, 3600


def open_clothes() -> Gallery:
    """The labelled photos of adults' clothes. RZOO_CLOTHES_URL names a mirror of the source's ZIP archive."""
    folder = cache_dir(NAME, COMMIT)
    with FileLock(folder / ".lock"):
        if not (folder / _TABLE).exists():
            _install(os.environ.get("RZOO_CLOTHES_URL") or f"{REPOSITORY}/archive/{COMMIT}.zip", folder)
    gallery = open_catalogue(folder / _TABLE, NAME, {})
    return replace(gallery, credit=CREDIT, examples=[example for example in EXAMPLES if example.item in gallery.rows])


def _install(link: str, folder: Path) -> None:
    archive = folder / "source.zip"
    try:
        if not archive.exists():
            _download(link, archive)
        _unpack(archive, folder)
    except (InputError, zipfile.BadZipFile, KeyError) as error:
        archive.unlink(missing_ok=True)
        raise InputError(f"cannot fetch the gallery {NAME} from {link}: {first_line(error)}") from error
    archive.unlink()


def _download(link: str, archive: Path) -> None:
    shown = 0

    def received(count: int) -> None:
        nonlocal shown
        if (megabytes := min(count // 10**6, _MEGABYTES)) > shown:
            advance(megabytes - shown)
            shown = megabytes

    bar = progress(f"Downloading {NAME} (MB)", _MEGABYTES)
    with bar as advance, web_client() as client, atomic_path(archive) as scratch:
        fetch(client, link, scratch, _MAX_BYTES, _MAX_SECONDS, received)


def _unpack(archive: Path, folder: Path) -> None:
    """The table goes last: the gallery is installed once it has one."""
    with zipfile.ZipFile(archive) as source:
        members = {name.rpartition("/")[2]: name for name in source.namelist()}
        rows = [
            (f"images/{row['image']}.jpg", row["label"])
            for row in csv.DictReader(io.StringIO(source.read(members[_TABLE]).decode("utf-8-sig")))
            if row["kids"] == "False"
            and row["label"] not in _UNLABELLED
            and re.fullmatch(r"[\w-]+", row["image"])
            and f"{row['image']}.jpg" in members  # the source has a few rows without a file
        ]
        (folder / "images").mkdir(exist_ok=True)
        for item, _ in rows:
            (folder / item).write_bytes(source.read(members[Path(item).name]))
    with atomic_path(folder / _TABLE) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("image", "label"), *rows])
