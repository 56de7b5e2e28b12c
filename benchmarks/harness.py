"""What the benchmarks share: clocks, stand-in photos, and a demo in a process of its own."""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
from PIL import Image

from indexing.openmoji import open_openmoji

RZOO = (sys.executable, "-m", "rzoo.cli")


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def median_ms(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return 1000 * statistics.median(seconds(work, one) for one in inputs)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def cost_of(*command: object, **variables: object) -> Cost:
    """Run a program to its end. Memory is sampled: the kernel's own peak would count that of this process too."""
    started, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as errors:
        process = _start(command, variables, errors)
        while True:
            with suppress(subprocess.TimeoutExpired):
                if process.wait(0.02):
                    errors.seek(0)
                    raise SystemExit(errors.read().decode())
                return Cost(time.perf_counter() - started, peak)
            peak = max(peak, peak_mb(process.pid))


def peak_mb(pid: int | str = "self") -> float:
    """The most memory that a running process has held, as Linux reports it."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1000 for line in lines if line.startswith("VmHWM")), 0.0)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def write_photos(folder: Path, count: int, size: tuple[int, int] = (400, 533)) -> list[Path]:
    """JPEGs that no cache has seen: emoji, with as much grain as makes them cost what a photo does to decode."""
    emoji, random = open_openmoji(), np.random.default_rng()
    grain = Image.fromarray(random.integers(0, 256, (size[1], size[0], 3), np.uint8))
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        drawing = Image.open(emoji.locate(random.integers(len(emoji)))).rotate(random.uniform(-20, 20))
        Image.blend(drawing.resize(size), grain, 0.06).save(path, quality=90)
    return paths


@contextmanager
def running_demo(*options: object, **variables: object) -> Iterator[tuple[str, psutil.Process]]:
    """`rzoo demo` on loopback, from when it serves the page."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}/"
    with _start((*RZOO, "demo", "--port", port, *options), variables, None) as server:
        try:
            while not _answers(address):
                if server.poll() is not None:
                    raise SystemExit("the demo did not start")
                time.sleep(0.1)
            yield address, psutil.Process(server.pid)
        finally:
            server.kill()


@contextmanager
def browser_page() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(180_000)
        yield page


def _start(command: Iterable[object], variables: dict[str, object], errors: Any) -> subprocess.Popen:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.Popen([str(part) for part in command], env=environment, stdout=subprocess.DEVNULL, stderr=errors)


def _answers(address: str) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", httpx.URL(address).port or 80)):
        return True
    return False
