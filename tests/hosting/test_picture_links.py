import csv
import json
import threading
import time

import pytest
from local_servers import zipped

from indexing import clothes
from indexing.catalogue import links
from indexing.errors import InputError
from indexing.sources import open_gallery

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(links, "_PAUSES_BEFORE_TRIES", (0, 0, 0))


def feed(tmp_path, website, names):
    path = tmp_path / "feed.csv"
    path.write_text("id,url\n" + "".join(f"{n},{website.url}/{name}\n" for n, name in enumerate(names)))
    return path


def test_dead_links_are_named_and_only_they_are_asked_for_again(website, pictures, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(links, "MAX_FILE_BYTES", 2**20)
    picture = (pictures / "0.png").read_bytes()
    website.pages = {
        "/a.png": picture,
        "/moved.png": lambda: (302, {"Location": "/a.png"}, b""),
        "/page.png": b"<html>Sold out</html>",
        "/huge.png": picture + bytes(2**20),
        "/cut.png": lambda: (200, {"Content-Length": len(picture)}, picture[:50]),
    }
    table = feed(tmp_path, website, ["a.png", "moved.png", "gone.png", "page.png", "huge.png", "cut.png"])
    gallery = open_gallery(table)
    assert gallery.ids == [f"{website.url}/a.png", f"{website.url}/moved.png"]
    assert gallery.locate(1).read_bytes() == picture
    causes = ["gone.png: HTTP 404", "page.png: not an image", "huge.png: over the limit of 1 MB", "cut.png: no answer"]
    assert all(cause in message for cause, message in zip(causes, caplog.messages, strict=True))

    website.pages |= dict.fromkeys(["/gone.png", "/page.png", "/huge.png", "/cut.png"], picture)
    website.requests.clear()
    assert len(open_gallery(table)) == 6
    assert sorted(website.requests) == ["/cut.png", "/gone.png", "/huge.png", "/page.png"]


def test_downloads_run_in_parallel_within_a_bound(website, pictures, tmp_path):
    lock, running, peaks = threading.Lock(), [], []

    def slow():
        with lock:
            running.append(1)
            peaks.append(len(running))
        time.sleep(0.05)
        with lock:
            running.pop()
        return 200, {}, (pictures / "0.png").read_bytes()

    website.pages = {f"/{n}.png": slow for n in range(40)}
    assert len(open_gallery(feed(tmp_path, website, [f"{n}.png" for n in range(40)]))) == 40
    assert 1 < max(peaks) <= links.PARALLEL_DOWNLOADS


def test_a_busy_server_is_tried_again_and_a_failing_one_is_given_up(website, pictures, tmp_path):
    answers = iter([(429, {}, b""), (200, {}, (pictures / "0.png").read_bytes())])
    website.pages = {"/busy.png": lambda: next(answers)} | {f"/{n}.png": lambda: (503, {}, b"") for n in range(200)}
    assert len(open_gallery(feed(tmp_path, website, ["busy.png"]))) == 1
    with pytest.raises(InputError, match="HTTP 503"):
        open_gallery(feed(tmp_path, website, [f"{n}.png" for n in range(200)]))
    assert len(website.requests) < 50


@pytest.mark.parametrize("write", [", ".join, json.dumps, str])
def test_a_cell_with_several_links_gives_one_product(website, pictures, tmp_path, write):
    website.pages = {f"/w_9,h_9/{n}.png": (pictures / f"{n}.png").read_bytes() for n in range(3)}
    first, second, third = (website.url + path for path in website.pages)
    with (tmp_path / "export.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Name", "Images"), ("Hat", write([first, second])), ("Cap", write([third]))])
    gallery = open_gallery(tmp_path / "export.csv")
    assert (gallery.ids, gallery.columns["title"]) == ([first, second, third], ["Hat", "Hat", "Cap"])
    assert gallery.columns["group"] == ["2", "2", "3"]


@pytest.fixture
def source(website, monkeypatch):
    monkeypatch.setenv("RZOO_CLOTHES_URL", f"{website.url}/source.zip")
    return website


def test_clothes_are_fetched_once_with_their_examples_and_credit(source, shared):
    folder = shared / "data/images/clothing"
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    source.pages["/source.zip"] = zipped(files)
    gallery = open_gallery("clothes")
    assert (len(gallery), gallery.cells(0)["title"]) == (1200, "Shorts")
    assert "CC0" in gallery.credit
    assert len(gallery.examples) == len(clothes.EXAMPLES) >= 4
    assert open_gallery("clothes").digests == gallery.digests
    assert source.requests == ["/source.zip"]


def test_clothes_are_adults_labelled_photos_and_a_failed_fetch_can_be_repeated(source, pictures):
    with pytest.raises(InputError, match=r"cannot fetch the gallery clothes.*HTTP 404"):
        open_gallery("clothes")
    source.pages["/source.zip"] = b"<html>Sign in to this network</html>"
    with pytest.raises(InputError, match=r"cannot fetch the gallery clothes.*not a zip file"):
        open_gallery("clothes")
    rows = "image,sender_id,label,kids\n0,1,Hat,False\n1,1,Hat,True\n2,1,Not sure,False\nabsent,1,Hat,False\n"
    photos = {f"images/{n}.jpg": (pictures / f"{n}.png").read_bytes() for n in range(4)}
    source.pages["/source.zip"] = zipped({"images.csv": rows, **photos})
    assert open_gallery("clothes").ids == ["images/0.jpg"]
