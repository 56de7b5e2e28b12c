"""How soon the Compare tab answers in Chromium, at FashionIQ's size with four models.

The benchmark is made up, in FashionIQ's layout and with its counts. No picture has been read beforehand.
"""

import json
import shlex
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from harness import browser_page, running_demo, scratch_folder, write_photos

SIZES = {"dress": (2017, 3817), "shirt": (2038, 6346), "toptee": (1961, 5373)}  # queries, images
WORDS = ("red", "blue", "longer", "shorter", "darker", "floral", "plain", "striped", "sleeveless", "loose")
MODELS, DEPTH, REPEATS = 4, 50, 8
# Milliseconds from a click or a keystroke until other cases are on the page, then the first one's pictures, then all.
TIMED = """async ([selector, text]) => {
    const cases = document.querySelector('#compare-cases'), control = document.querySelector(selector);
    const shown = () => cases.querySelector('nav > a').href;
    const until = async (done) => { do await new Promise(requestAnimationFrame); while (!done()); };
    const painted = (tile) => tile.firstChild?.complete && tile.firstChild.alt === tile.title;
    const before = shown(), started = performance.now();
    if (text === null) control.click();
    else Object.assign(control, {value: text}).dispatchEvent(new Event('input', {bubbles: true}));
    await until(() => shown() !== before);
    const times = [performance.now() - started];
    for (const part of [cases.querySelector('.case'), cases]) {
        await until(() => [...part.querySelectorAll('.tile')].every(painted));
        times.push(performance.now() - started);
    }
    return times;
}"""
PAGING = [("#compare-cases nav .pager button:last-child", None)] * REPEATS
ACTIONS = {  # the seconds that the visitor looks at a page, and each step's control and text
    "next page, read": (2.5, PAGING),
    "next page, skim": (0.5, PAGING),
    "fixed or broke": (0.5, [(f"#compare-cases button.{name}", None) for name in ("fixed", "broke") * (REPEATS // 2)]),
    "filter by text": (0.5, [("#compare-text input", word) for word in WORDS[:REPEATS]]),
    "filter by rank": (0.5, [("#compare-baseline_rank input", f"<={rank}") for rank in range(REPEATS, 0, -1)]),
}


def write_benchmark(root: Path) -> list[Path]:
    """Gives the models' ranking files."""
    random, runs = np.random.default_rng(0), [dict[str, list[str]]() for _ in range(MODELS)]
    photos = [path.read_bytes() for path in write_photos(root / "stock", 20, (300, 400))]
    for folder in ("captions", "image_splits", "images"):
        (root / folder).mkdir()
    for category, (queries, images) in SIZES.items():
        ids, records = np.array([f"{category}{number}" for number in range(images)]), []
        for number, item in enumerate(ids):  # the bytes after a JPEG's end make each file a different one
            (root / "images" / f"{item}.jpg").write_bytes(photos[number % len(photos)] + item.encode())
        for row in range(queries):
            reference, target, *others = random.choice(ids, 2 + MODELS * DEPTH, replace=False).tolist()
            captions = ["is " + " and ".join(random.choice(WORDS, 2)) for _ in range(2)]
            records.append({"candidate": reference, "target": target, "captions": captions})
            for model, run in enumerate(runs):
                listed = others[model::MODELS]
                listed.insert(int(random.lognormal(3 - model / 4, 1.8)), target)
                run[f"{category}-{row}"] = listed[:DEPTH]
        (root / f"captions/cap.{category}.val.json").write_text(json.dumps(records))
        (root / f"image_splits/split.{category}.val.json").write_text(json.dumps(ids.tolist()))
    files = [root / f"model-{number}.json" for number in range(MODELS)]
    for file, run in zip(files, runs, strict=True):
        file.write_text(json.dumps(run))
    return files


def measure(page: Any, address: str) -> None:
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#compare-cases .case")
    print(f"Opening the page, reading the files and the bootstrap: {time.perf_counter() - started:.1f} s")
    page.wait_for_function("!document.querySelector('#compare-cases .tile:empty')")
    print(f"{'ms':16}{'median':>8}{'slowest':>9}{'first pictures':>16}{'all pictures':>14}")
    for action, (pause, steps) in ACTIONS.items():
        times = []
        for step in steps:
            page.wait_for_timeout(1000 * pause)
            times.append(page.evaluate(TIMED, step))
        answered, first, every = zip(*times, strict=True)
        print(f"{action:16}{median(answered):8.0f}{max(answered):9.0f}{median(first):16.0f}{median(every):14.0f}")


def main() -> None:
    with scratch_folder() as root:
        offered = shlex.join(["fashioniq", str(root), *(f"model={file}" for file in write_benchmark(root))])
        demo = running_demo("--benchmark", offered, RZOO_TABS="compare", RZOO_CACHE=root / "cache")
        with demo as (address, _), browser_page() as page:
            measure(page, address)


if __name__ == "__main__":
    main()
