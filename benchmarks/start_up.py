"""How long the commands and the demo take to start, and a large unchanged gallery to reopen. Needs Linux."""

import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from gradio_client import Client, handle_file
from harness import RZOO, browser_page, cost_of, peak_mb, running_demo, scratch_folder, write_photos

import rzoo
from indexing.store import VectorStore

FILES = 50_000


def quick_commands() -> None:
    def median_seconds(*command: str) -> float:
        return statistics.median(cost_of(*command).seconds for _ in range(3))

    torch = median_seconds(sys.executable, "-c", "import torch")
    for argument in ("--help", "models"):
        taken = median_seconds(*RZOO, argument)
        print(f"rzoo {argument}: {taken:.2f} s, {taken / torch:.2f} of importing torch ({torch:.2f} s)", flush=True)


def launches(scratch: Path) -> None:
    (upload,) = write_photos(scratch / "upload", 1)
    with browser_page() as page:
        for label in ("First launch", "Later launch"):
            started = time.perf_counter()
            with running_demo(RZOO_CACHE=scratch / "launch-cache") as (address, server):
                page.goto(address)
                page.wait_for_selector("#right .card")
                example = time.perf_counter() - started
                client = Client(address, verbose=False, analytics_enabled=False, httpx_kwargs={"timeout": 180})
                client.predict(image=handle_file(upload), text="in red", api_name="/search")
                memory = peak_mb(server.pid)
            print(f"{label}: first result after {example:.1f} s; at most {memory:.0f} MB, with an upload", flush=True)


def reopening(scratch: Path) -> None:
    """The vectors are random: what is timed is finding that none needs encoding."""
    photo = write_photos(scratch / "seed", 1, (64, 64))[0].read_bytes()
    for number in range(FILES):
        (folder := scratch / "gallery" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.jpg").write_bytes(photo + str(number).encode())
    time.sleep(2)  # a file this fresh could still be changing, so it would be read again
    os.environ["RZOO_CACHE"] = str(scratch / "launch-cache")
    vectors = np.random.default_rng(0).standard_normal((FILES, 768), np.float32).astype(np.float16)
    store = VectorStore(rzoo.load_model().gallery_encoder.fingerprint)
    store.put(rzoo.open_gallery(scratch / "gallery").digests, vectors)
    again = [cost_of(*RZOO, "index", scratch / "gallery") for _ in range(3)][-1]
    print(f"rzoo index on {FILES:,} unchanged files: {again.seconds:.2f} s")


def main() -> None:
    quick_commands()
    with scratch_folder() as scratch:
        launches(scratch)
        reopening(scratch)


if __name__ == "__main__":
    main()
