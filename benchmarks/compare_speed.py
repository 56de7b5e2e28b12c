"""How soon the Compare tab answers in Chromium, at FashionIQ's size with four models.

The benchmark is made up, in FashionIQ's layout and with its counts. No thumbnail exists beforehand.
"""

import json
import shlex
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import browser_page, running_demo, scratch_folder, write_photos

SIZES = {"dress": (2017, 3817), "shirt": (2038, 6346), "toptee": (1961, 5373)}  # queries, images
WORDS = ("red", "blue", "longer", "shorter", "darker", "floral", "plain", "striped", "sleeveless", "loose")
MODELS, DEPTH, REPEATS = 4, 50, 10
# Milliseconds from a click or a keystroke until other cases are on the page, and until all their pictures are.
TIMED = """async ([selector, text]) => {
    const cases = document.querySelector('#compare-cases'), control = document.querySelector(selector);
    const shown = () => cases.querySelector('nav > a').href;
    const until = async (done) => { do await new Promise(requestAnimationFrame); while (!done()); };
    const before = shown(), started = performance.now();
    if (text === null) control.click();
    else Object.assign(control, {value: text}).dispatchEvent(new Event('input', {bubbles: true}));
    await until(() => shown() !== before);
    const answered = performance.now() - started;
    await until(() => [...cases.querySelectorAll('.tile')].every((tile) => tile.firstChild?.complete));
    return [answered, performance.now() - started];
}"""
ACTIONS = {
    "next page": [("#compare-cases nav .pager button:last-child", None)] * REPEATS,
    "fixed or broke": [(f"#compare-cases button.{name}", None) for name in ("fixed", "broke") * (REPEATS // 2)],
    "filter by text": [("#compare-text input", word) for word in WORDS],
    "filter by rank": [("#compare-baseline_rank input", f"<={rank}") for rank in range(10, 10 - REPEATS, -1)],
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
    print(f"{'ms':16}{'median':>8}{'slowest':>9}{'with new pictures':>19}")
    for action, steps in ACTIONS.items():
        answered, painted = zip(*(page.evaluate(TIMED, step) for step in steps), strict=True)
        print(f"{action:16}{statistics.median(answered):8.0f}{max(answered):9.0f}{statistics.median(painted):19.0f}")


def main() -> None:
    with scratch_folder() as root:
        offered = shlex.join(["fashioniq", str(root), *(f"model={file}" for file in write_benchmark(root))])
        demo = running_demo("--benchmark", offered, RZOO_TABS="compare", RZOO_CACHE=root / "cache")
        with demo as (address, _), browser_page() as page:
            measure(page, address)


if __name__ == "__main__":
    main()
