"""Kills, full disks, damaged caches and a Hub that is down."""

import errno
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from huggingface_hub import constants, hf_hub_download
from local_servers import zipped

from indexing import hub as downloads
from indexing.cache import cache_dir
from indexing.digests import file_digest
from indexing.errors import InputError
from indexing.hub import HubAddress, download, downloaded
from indexing.sources import open_gallery

PETS = "hf://datasets/me/pets"


@pytest.fixture
def photos(pictures):
    return {f"{n}.png": (pictures / f"{n}.png").read_bytes() for n in range(12)}


@pytest.fixture
def feed(website, photos, tmp_path, empty_cache):
    website.pages = {f"/{name}": data for name, data in photos.items()}
    (tmp_path / "feed.csv").write_text("image\n" + "".join(f"{website.url}/{name}\n" for name in photos))
    return tmp_path / "feed.csv"


@pytest.fixture
def clothes(website, photos, monkeypatch, empty_cache):
    rows = "image,sender_id,label,kids\n" + "".join(f"{n},1,Hat,False\n" for n in range(12))
    website.pages["/source.zip"] = zipped({"images.csv": rows} | {f"{n}.jpg": photos[f"{n}.png"] for n in range(12)})
    monkeypatch.setenv("RZOO_CLOTHES_URL", f"{website.url}/source.zip")
    return "clothes"


@pytest.fixture
def embedded(photos, tmp_path, empty_cache):
    pq.write_table(pa.table({"image": list(photos.values())}), tmp_path / "pets.parquet")
    return tmp_path / "pets.parquet"


@pytest.fixture
def expected(pictures):
    return [file_digest(pictures / f"{n}.png") for n in range(12)]


def test_a_killed_download_of_links_carries_on(feed, website, expected, empty_cache):
    stalled, killed, last = threading.Event(), threading.Event(), website.pages["/11.png"]
    website.pages["/11.png"] = lambda: (stalled.set(), killed.wait(), (500, {}, b""))[-1]
    program = f"from indexing.sources import open_gallery; open_gallery({str(feed)!r})"
    with subprocess.Popen([sys.executable, "-c", program]) as opening:
        while opening.poll() is None and not (stalled.is_set() and len(list(empty_cache.rglob("*~*"))) == 11):
            killed.wait(0.05)
        opening.kill()
    killed.set()
    website.pages["/11.png"] = last
    website.requests.clear()
    assert open_gallery(feed).digests == expected
    assert website.requests == ["/11.png"]


@pytest.mark.parametrize("kind", ["feed", "clothes", "embedded"])
def test_a_full_disk_loses_no_finished_download(kind, request, website, expected, monkeypatch):
    source, room, real_open = request.getfixturevalue(kind), iter(range(5)), Path.open

    def filling_up(path, mode="r", *arguments, **options):
        file = real_open(path, mode, *arguments, **options)
        if mode == "wb" and next(room, None) is None:
            with file:
                file.write(b"\x89PNG")
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "open", filling_up)
        open_gallery(source)
    kept = len(list(cache_dir().rglob("*~*")))
    website.requests.clear()
    assert open_gallery(source).digests == expected
    # A set: requests of the failed run may still be arriving.
    assert kept and len(set(website.requests)) <= (12 - kept if kind == "feed" else 0)


@pytest.mark.parametrize("kind", ["feed", "clothes", "embedded"])
def test_a_damaged_picture_in_the_cache_is_replaced(kind, request, expected):
    gallery = open_gallery(source := request.getfixturevalue(kind))
    gallery.locate(3).write_bytes(gallery.locate(3).read_bytes()[::-1])
    gallery.locate(4).unlink()
    assert open_gallery(source).digests == expected


@pytest.fixture(params=["silent", "refusing"])
def hub_goes_down(request, hub, monkeypatch):
    """Call it to take the Hub down. That gives a function which tells whether anyone has called since."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)

        def was_called():
            try:
                return request.param == "silent" and not server.accept()[0].close()
            except BlockingIOError:
                return False

        def go_down():
            if request.param == "silent":
                server.listen()
            monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.getsockname()[1]}")
            monkeypatch.setattr(downloads, "_PATIENCE_SECONDS", 0.2)
            monkeypatch.setattr(downloads, "_PATIENCE_WITH_A_COPY_SECONDS", 0.2)
            return was_called

        yield go_down


def test_with_the_hub_down_what_is_cached_works_and_the_rest_says_why(hub, hub_goes_down, photos, caplog):
    head = hub.add("dataset", "me/pets", photos).head
    hub.add("model", "them/backbone", {"config.json": b"{}", "unused.json": b"{}"})
    assert len(open_gallery(PETS)) == 12
    hf_hub_download("them/backbone", "config.json")  # as another library would
    was_called = hub_goes_down()

    assert len(open_gallery(PETS)) == len(open_gallery(f"{PETS}@{head}")) == 12
    shutil.rmtree(cache_dir())
    assert len(open_gallery(PETS)) == 12
    assert not was_called()

    assert len(open_gallery(f"{PETS}@main")) == 12
    assert "as downloaded earlier, since the Hub failed" in caplog.messages[-1]
    assert (download(HubAddress("them/backbone")) / "config.json").exists()
    with pytest.raises(InputError, match=r"cannot download me/other from the Hub: .*(no answer|refused)"):
        open_gallery("hf://datasets/me/other")


def test_an_interrupted_download_from_the_hub_is_not_taken_for_a_whole_one(hub, hub_goes_down, photos):
    hub.add("dataset", "me/pets", photos)
    hub.failing = "7.png"
    with pytest.raises(InputError, match="cannot download me/pets"):
        open_gallery(PETS)
    assert downloaded(HubAddress.parse(PETS)) is None
    hub_goes_down()
    with pytest.raises(InputError, match="cannot download me/pets"):
        open_gallery(PETS)

    constants.ENDPOINT, hub.failing = hub.url, None
    downloads._PATIENCE_SECONDS = 30.0
    hub.requests.clear()
    assert len(open_gallery(PETS)) == 12
    fetched = {path.rpartition("/")[2] for _, path in hub.requests if "/resolve/" in path}
    assert "7.png" in fetched and "0.png" not in fetched


def test_a_branch_follows_the_hub_and_a_bare_address_says_that_it_does_not(hub, photos, caplog, monkeypatch):
    monkeypatch.setattr(downloads, "_PATIENCE_WITH_A_COPY_SECONDS", 30.0)
    repository = hub.add("dataset", "me/pets", photos)
    assert len(open_gallery(PETS)) == 12
    repository.commit({"0.png": photos["0.png"]})
    assert len(open_gallery(PETS)) == 12
    assert "add @main for the newest" in caplog.messages[-1]
    assert len(open_gallery(f"{PETS}@main")) == len(open_gallery(PETS)) == 1


def test_a_timeout_that_means_never_still_downloads(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    hub.add("model", "them/backbone", {"config.json": b"{}"})
    assert (download(HubAddress("them/backbone")) / "config.json").read_bytes() == b"{}"
