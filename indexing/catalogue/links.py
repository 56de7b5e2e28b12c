"""Pictures behind links, downloaded in parallel into the cache. Each is kept as it arrives."""

import re
import time
from collections import Counter
from collections.abc import Collection
from multiprocessing.pool import ThreadPool
from pathlib import Path

import httpx

from indexing.cache import cache_dir
from indexing.catalogue.kept import keep_file, kept_files, scratch_file
from indexing.digests import digest
from indexing.errors import InputError
from indexing.fetch import Unreachable, fetch, web_client
from indexing.images import MAX_FILE_BYTES, load_image
from indexing.progress import progress

PARALLEL_DOWNLOADS = 8
MAX_SECONDS_A_PICTURE = 120
_PAUSES_BEFORE_TRIES = (0, 1, 4)
_FAILURES_BEFORE_GIVING_UP = 3 * PARALLEL_DOWNLOADS  # in a row, on one host


def is_link(cell: str) -> bool:
    return cell[:8].lower().startswith(("http://", "https://"))


def split_links(cell: str) -> list[str]:
    """Some shops export all of a product's pictures in one cell, as plain text or as a list."""
    if cell.startswith("[") and (listed := re.findall(r"""(["'])(https?://.*?)\1""", cell)):
        return [link for _, link in listed]
    return re.split(r"[\s,;|]+(?=https?://)", cell) if is_link(cell) else [cell]


def download_pictures(links: Collection[str], label: str, public_only: bool) -> dict[str, str | InputError]:
    """Each link's file, or why it has none. Only links that are not cached are requested."""
    if not links:
        return {}
    folder = cache_dir("pictures", "links")
    keys = {link: digest(link.encode()) for link in links}
    kept = kept_files(folder, keys.values())
    found: dict[str, str | InputError] = {link: kept[key] for link, key in keys.items() if key in kept}
    if not (missing := [link for link in links if link not in found]):
        return found
    failures: Counter[str] = Counter()

    def attempt(link: str) -> None:
        try:
            with scratch_file(folder) as scratch:
                _download(client, link, scratch, failures)
                found[link] = keep_file(scratch, keys[link])
        except InputError as error:
            found[link] = error

    # Unlike an executor's, these threads do not hold up the program's exit.
    with (
        web_client(public_only) as client,
        ThreadPool(PARALLEL_DOWNLOADS) as pool,
        progress(label, len(links), len(links) - len(missing)) as advance,
    ):
        for _ in pool.imap_unordered(attempt, missing):
            advance(1)
    return found


def _download(client: httpx.Client, link: str, target: Path, failures: Counter[str]) -> None:
    host, cause = link.split("/")[2], "its server keeps failing"
    for pause in _PAUSES_BEFORE_TRIES:
        if failures[host] >= _FAILURES_BEFORE_GIVING_UP:
            break
        time.sleep(pause)
        try:
            fetch(client, link, target, MAX_FILE_BYTES, MAX_SECONDS_A_PICTURE)
            failures[host] = 0
            _check_picture(target)
            return
        except Unreachable as error:
            failures[host] += 1
            cause = str(error)
            if not error.passing:
                break
    raise InputError(cause)


def _check_picture(path: Path) -> None:
    """Servers answer for a missing picture with a web page, which must not be cached as one."""
    try:
        load_image(path, min_side=1)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{path}: ")) from error
