"""A two-column query on a fresh upload through each interface, beside the stock fp32 model run once a column."""

import re
import statistics
from itertools import count
from pathlib import Path

import numpy as np
from gradio_client import Client, handle_file
from harness import RZOO, browser_page, cost_of, median_ms, running_demo, scratch_folder, write_photos
from stock import Stock

import rzoo
from indexing.index import build_index

MODELS = ("combiner.siglip2", "combiner-spn.siglip2")
REPEATS = 11
# From a click on Search until the frame after the last new thumbnail is decoded.
CLICK_TO_PAINT = """async () => {
    const column = document.querySelector('#right');
    const changed = new Promise(done => new MutationObserver(() => column.querySelector('.card') && done())
        .observe(column.querySelector('.ranking').parentNode, {childList: true, subtree: true, attributes: true}));
    const start = performance.now();
    document.querySelector('#search').click();
    await changed;
    await Promise.all([...document.querySelectorAll('#columns img')].map(image => image.decode()));
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
_numbers = count()


def fresh_text() -> str:
    things = ("hat", "tree", "car", "flag", "fruit", "bird", "clock", "boat", "house", "star", "shoe", "fish", "ball")
    number = next(_numbers)
    return f"make it {number + 2} of a {things[number % len(things)]}"


def in_python(uploads: dict[str, list[Path]]) -> None:
    gallery, models = rzoo.open_gallery(), [rzoo.load_model(name) for name in MODELS]
    stock = Stock(models[0].compute.device)
    vectors = np.float32(build_index(gallery, models[0].gallery_encoder).features)

    def ours(upload: Path) -> None:
        text = fresh_text()
        for model in models:
            rzoo.search(model, gallery, upload, text, k=12)

    def theirs(upload: Path) -> None:
        for _ in models:
            query = stock.encode_files([upload]) + stock.encode_text(fresh_text())
            np.argsort(-(vectors @ query[0]))[:12]

    for label, files in uploads.items():
        fast, slow = median_ms(ours, files), median_ms(theirs, files[:5])
        print(f"Python, {label}: {fast:.0f} ms; stock fp32: {slow:.0f} ms, {slow / fast:.1f}x ours")
    print(f"Python, a new text for the same upload: {median_ms(ours, [files[0]] * REPEATS):.0f} ms", flush=True)


def over_http(address: str, uploads: dict[str, list[Path]]) -> None:
    client = Client(address, verbose=False, analytics_enabled=False)

    def ask(upload: Path) -> None:
        client.predict(image=handle_file(upload), text=fresh_text(), models=list(MODELS), k=12, api_name="/search")

    for label, files in uploads.items():
        print(f"gradio_client, {label}: {median_ms(ask, files):.0f} ms", flush=True)


def in_the_browser(address: str) -> None:
    totals, overheads = [], []
    with browser_page() as page:
        page.goto(address)
        page.wait_for_selector("#right .card")
        for _ in range(2 * REPEATS):
            page.fill("#change input, #change textarea", fresh_text())
            page.wait_for_timeout(300)
            totals.append(page.evaluate(CLICK_TO_PAINT))
            overheads.append(totals[-1] - int(re.findall(r"(\d+) ms", page.inner_text("#status"))[0]))
    total, overhead = statistics.median(totals), statistics.median(overheads)
    print(f"Browser, click to painted results: {total:.0f} ms, {overhead:.0f} ms more than the models' own time")


def main() -> None:
    with scratch_folder() as scratch:
        sizes = {"small upload": (400, 533), "12-megapixel upload": (4000, 3000)}
        uploads = {label: write_photos(scratch / label, REPEATS, size) for label, size in sizes.items()}
        in_python(uploads)
        models = [part for name in MODELS for part in ("--model", name)]
        command = cost_of(*RZOO, "search", *models, "--image", uploads["small upload"][0], "--text", fresh_text())
        print(f"rzoo search, start to exit: {command.seconds:.1f} s", flush=True)
        with running_demo() as (address, _):
            in_the_browser(address)
            over_http(address, uploads)


if __name__ == "__main__":
    main()
