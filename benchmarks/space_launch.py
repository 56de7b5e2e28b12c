"""Seconds from `python app.py` to the first result on a published gallery, with nothing cached but the downloads.

The gallery is derived from OpenMoji: its real vectors, repeated with noise, and 500 real thumbnails, each repeat made
distinct by a trailing number. The query is an uploaded picture and a text, so both of the model's towers must be ready.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import numpy as np
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from indexing import openmoji
from indexing.bundle.write import bundle_files
from indexing.digests import digest_of
from indexing.gallery import Gallery
from indexing.hub import HubAddress, download
from indexing.thumbnails import thumbnail_jpeg
from zoo.hub_upload import Folder
from zoo.records import BACKBONE_FILES, DEFAULT_BACKBONE

APP = Path(__file__).parent.parent / "app.py"
PATIENCE_SECONDS = 300


def publish(count: int, scratch: Path) -> Path:
    emoji, random = openmoji.open_openmoji(), np.random.default_rng(0)
    jpegs = [thumbnail_jpeg(emoji.locate(row)) for row in range(500)]
    (scratch / "vectors").mkdir()
    encoders = {}
    for path in openmoji.FOLDER.glob("*.npy"):
        real = np.load(path).astype(np.float32)
        noise = random.standard_normal((count, real.shape[1]), np.float32) * 0.3 * real.std(axis=0)
        np.save(scratch / "vectors" / path.name, (real[np.arange(count) % len(real)] + noise).astype(np.float16))
        encoders[path.stem] = SimpleNamespace(fingerprint=path.stem)
    columns = {
        "title": [f"{emoji.columns['title'][row % len(emoji)]} {row}" for row in range(count)],
        "link": [f"https://shop.example/{row // 2}" for row in range(count)],
        "group": [str(row // 2) for row in range(count)],
        "department": [f"department {row % 20}" for row in range(count)],
    }
    ids = [f"{row}.jpg" for row in range(count)]
    digests = [digest_of(item) for item in ids]
    gallery = Gallery("shop", ids, digests, lambda row: Path(ids[row]), columns, shipped_vectors=scratch / "vectors")
    with (
        patch("indexing.bundle.write.thumbnail_jpeg", lambda path: jpegs[int(path.stem) % 500] + path.stem.encode()),
        patch.dict(os.environ, RZOO_CACHE=str(scratch / "publisher")),
    ):
        return Path(Folder(scratch / "shop").put(bundle_files(gallery, encoders, scratch / "files"), []))


def time_launch(bundle: Path, scratch: Path) -> tuple[float, float]:
    """Seconds until the page is served, and until the first complete result."""
    Image.open(openmoji.picture("1F431.png")).rotate(10).save(upload := scratch / "upload.jpg")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {"RZOO_GALLERIES": str(bundle), "RZOO_CACHE": str(scratch / "empty"), "HF_HUB_OFFLINE": "1"}
    settings |= {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port)}
    started, client, served = time.monotonic(), None, 0.0
    with subprocess.Popen([sys.executable, APP], env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and time.monotonic() - started < PATIENCE_SECONDS:
                try:
                    if client is None:
                        httpx.get(f"http://127.0.0.1:{port}").raise_for_status()
                        served = time.monotonic() - started
                        client = Client(f"http://127.0.0.1:{port}", verbose=False, analytics_enabled=False)
                    answer = client.predict(image=handle_file(upload), text="make it cry", api_name="/search")
                    if answer["complete"] and all(answer["results"].values()):
                        return served, time.monotonic() - started
                except (httpx.HTTPError, AppError):  # not listening yet, or the gallery is still being opened
                    time.sleep(0.2)
            raise SystemExit("the demo gave no result")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=50_000)
    count = parser.parse_args().items
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    download(HubAddress(DEFAULT_BACKBONE), BACKBONE_FILES)
    with tempfile.TemporaryDirectory() as folder:
        bundle = publish(count, Path(folder))
        megabytes = sum(path.stat().st_size for path in bundle.rglob("*")) / 1e6
        served, answered = time_launch(bundle, Path(folder))
    print(f"{count:,} items, {megabytes:.0f} MB: page served after {served:.1f} s, first result after {answered:.1f} s")


if __name__ == "__main__":
    main()
