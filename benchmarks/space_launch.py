"""Seconds from launching the demo to the first result on a published gallery, with only the downloads cached.

The gallery is derived from OpenMoji: its real vectors, repeated with noise, and 500 real thumbnails, each repeat made
distinct by a trailing number. The query is an uploaded picture and a text, so both of the model's towers must be ready.
"""

import argparse
import os
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from harness import running_demo, scratch_folder
from PIL import Image

from indexing import openmoji
from indexing.bundle.write import bundle_files
from indexing.digests import digest_of
from indexing.gallery import Gallery
from indexing.hub import HubAddress, download
from indexing.thumbnails import thumbnail_jpeg
from zoo.hub_upload import Folder
from zoo.records import BACKBONE_FILES, DEFAULT_BACKBONE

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
    started = time.monotonic()
    with running_demo("--gallery", bundle, RZOO_CACHE=scratch / "empty", HF_HUB_OFFLINE=1) as (address, _):
        served = time.monotonic() - started
        client = Client(address, verbose=False, analytics_enabled=False, httpx_kwargs={"timeout": PATIENCE_SECONDS})
        while time.monotonic() - started < PATIENCE_SECONDS:
            with suppress(AppError):  # the gallery is still being opened
                answer = client.predict(image=handle_file(upload), text="make it cry", api_name="/search")
                if answer["complete"] and all(answer["results"].values()):
                    return served, time.monotonic() - started
            time.sleep(0.2)
    raise SystemExit("the demo gave no result")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=50_000)
    count = parser.parse_args().items
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    download(HubAddress(DEFAULT_BACKBONE), BACKBONE_FILES)
    with scratch_folder() as folder:
        bundle = publish(count, folder)
        megabytes = sum(path.stat().st_size for path in bundle.rglob("*")) / 1e6
        served, answered = time_launch(bundle, folder)
    print(f"{count:,} items, {megabytes:.0f} MB: page served after {served:.1f} s, first result after {answered:.1f} s")


if __name__ == "__main__":
    main()
