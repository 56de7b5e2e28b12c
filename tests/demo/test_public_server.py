import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

import rzoo
from indexing.cache import cache_dir
from indexing.openmoji import picture
from rzoo.ui import live_gallery
from rzoo.ui.uploads import sweep
from zoo.image_encoder import ImageEncoder


@pytest.fixture(scope="module")
def client(demo_url):
    return Client(demo_url, analytics_enabled=False, verbose=False)


def ask(demo_url, *data):
    return httpx.post(f"{demo_url}gradio_api/call/search", json={"data": data})


def test_the_server_listens_on_loopback(demo_url):
    assert demo_url.startswith("http://127.0.0.1:")


def test_visitors_at_once_each_get_what_python_gives(client, pictures):
    def visit(number):
        image = handle_file(pictures / f"{number}.png")
        return client.predict(image=image, text="a flag", models=["sum.siglip2"], k=5, api_name="/search")

    with ThreadPoolExecutor(6) as visitors:
        answers = list(visitors.map(visit, range(6)))
    for number, answer in enumerate(answers):
        hits = rzoo.search(rzoo.load_model("sum.siglip2"), rzoo.open_gallery(), pictures / f"{number}.png", "a flag", 5)
        assert answer["results"] == {"sum.siglip2": [hit.as_json() for hit in hits]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "needs an image, a text or both"),
        ({"text": "x", "k": 5000}, "limits are 200 results"),
        ({"text": "x", "k": "many"}, "valid integer"),
        ({"text": "x" * 30_000}, "the limit is 20,000"),
        ({"text": "x", "models": ["assets/models/sum.siglip2"]}, "no image model"),
        ({"text": "x", "gallery": "."}, "no gallery"),
    ],
)
def test_the_endpoint_refuses_by_name(client, arguments, cause):
    with pytest.raises(AppError, match=cause):
        client.predict(**arguments, api_name="/search")


def test_visitors_cannot_make_the_server_read_a_path_or_fetch_an_address(demo_url):
    fetched = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, private = f"http://127.0.0.1:{server.server_port}/a.png", str(picture("1F431.png"))
        for path in (address, private, f"{cache_dir('public')}/../{os.path.relpath(private, cache_dir())}"):
            for file in ({"path": path}, {"path": path, "meta": {"_type": "gradio.FileData"}}):
                assert ask(demo_url, file, "", None, "openmoji", 1, None).status_code == 403
            assert httpx.get(f"{demo_url}gradio_api/file={path}").status_code == 403
        server.shutdown()
    assert fetched == []


def test_an_oversized_request_is_refused(demo_url):
    assert ask(demo_url, None, "x" * 2**21).status_code == 413


def test_uploads_go_when_they_expire_or_the_folder_is_full(tmp_path):
    for name, age in {"expired/a.jpg": 200, "broken off": 200, "older/b.jpg": 50, "newest/c.jpg": 20}.items():
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(10))
        os.utime(path, (time.time() - age,) * 2)
    sweep(tmp_path, lifetime_seconds=100)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"b.jpg", "c.jpg"}
    os.utime(tmp_path / "expired", (0, 0))
    sweep(tmp_path, lifetime_seconds=100, max_bytes=15)
    assert {path.name for path in tmp_path.rglob("*")} == {"older", "newest", "c.jpg"}


def test_a_gallery_is_searchable_while_it_is_indexed(pictures, tiny_sum, empty_cache, monkeypatch):
    first_batch_stored, may_finish, encode = threading.Event(), threading.Event(), ImageEncoder.encode

    def encode_then_wait(self, batch):
        if len(batch) < self.batch_size:
            first_batch_stored.set()
            may_finish.wait(120)
        return encode(self, batch)

    monkeypatch.setattr(ImageEncoder, "batch_size", 8)
    monkeypatch.setattr(ImageEncoder, "encode", encode_then_wait)
    model, live = rzoo.load_model(tiny_sum), live_gallery.LiveGallery("pictures", str(pictures))
    monkeypatch.setattr(live_gallery, "_PATIENCE_SECONDS", 120)
    live.gallery()
    monkeypatch.setattr(live_gallery, "_PATIENCE_SECONDS", 0)
    with suppress(live_gallery.NotReady):
        live.retriever(model)
    assert first_batch_stored.wait(120)
    retriever, complete = live.retriever(model)
    assert not complete and live.progress == ("Indexing pictures", 8, 12)
    assert len(retriever.search([rzoo.Query(text="a cat")], k=99)[0]) == 8
    may_finish.set()
    monkeypatch.setattr(live_gallery, "_PATIENCE_SECONDS", 120)
    retriever, complete = live.retriever(model)
    assert complete and len(retriever.gallery) == 12
