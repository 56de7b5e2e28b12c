"""Each command at a size and at ten times that: time and memory should grow no faster than the job. Needs Linux.

A tiny network with random weights stands in for the backbone, whose cost an image is constant and would hide the rest.
"""

import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import open_clip
from harness import RZOO, cost_of, scratch_folder
from PIL import Image
from safetensors.torch import save_file

from zoo.checkpoint import save_model
from zoo.compute import Compute
from zoo.model import build_model
from zoo.records import ModelRecord

PICTURES = 2000
TINY = {
    "embed_dim": 768,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
    "text_cfg": {"context_length": 16, "vocab_size": 49408, "width": 8, "heads": 2, "layers": 1},
}
COLOURS = ("red", "blue", "green", "black", "white", "brown")
THINGS = ("bed", "desk", "sofa", "chair", "lamp", "shelf", "table", "window", "door", "plant", "sink", "rug")


def write_models(folder: Path) -> None:
    (backbone := folder / "backbone").mkdir()
    save_file(open_clip.CLIP(**TINY).state_dict(), backbone / "open_clip_model.safetensors")
    (backbone / "open_clip_config.json").write_text(json.dumps({"model_cfg": TINY}))
    for weight in (1, 3):
        record = ModelRecord(f"sum.{weight}", "sum", backbone=str(backbone), config={"text_weight": weight})
        save_model(build_model(record, Compute()), folder / f"sum{weight}")


def write_inputs(folder: Path, count: int) -> None:
    """`count` captioned pictures and triplets, and a tenth as many rooms."""
    draw, pixels = random.Random(0), np.random.default_rng(0)

    def words() -> str:
        return " by a ".join(f"{draw.choice(COLOURS)} {draw.choice(THINGS)}" for _ in range(2))

    def furniture() -> dict:
        place = [draw.uniform(0, 5), draw.uniform(0, 5), 0.5]
        return {"label": draw.choice(THINGS), "center": place, "size": [1, 1, 1]}

    (folder / "photos").mkdir(parents=True)
    names = [f"photos/{number}.png" for number in range(count)]
    for name in names:
        Image.fromarray(pixels.integers(0, 256, (32, 32, 3), np.uint8)).save(folder / name)
    rooms = ({"scene_id": str(room), "objects": [furniture() for _ in range(25)]} for room in range(count // 10))
    tables = {
        "captions.csv": ["image,caption", *(f"{name},{words()}" for name in names)],
        "triplets.csv": ["reference,text,target", *(f"{names[n - 1]},{words()},{names[n]}" for n in range(count))],
        "rooms.jsonl": map(json.dumps, rooms),
    }
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines))


def command_lines(models: Path, data: Path) -> Iterator[str]:
    model, backbone = f"--model {models}/sum1", f"--backbone {models}/backbone"
    yield f"index {data}/photos {model}"
    yield f"search --gallery {data}/photos --image {data}/photos/0.png --text red {model}"
    yield f"rooms --gallery {data}/rooms.jsonl --text bed"
    yield f"eval csv {data}/triplets.csv {model}"
    yield f"compare csv {data}/triplets.csv {model} --model {models}/sum3 --json"
    yield f"triplets {data}/photos --captions {data}/captions.csv --out {data}/generated {model}"
    yield f"train head --data {data}/triplets.csv --epochs 1 --out {data}/run {backbone}"
    yield f"knowledge {data}/captions.csv --out {data}/knowledge {backbone}"
    yield f"push gallery {data}/photos --to {data}/bundle {model}"


def main() -> None:
    with scratch_folder() as scratch:
        write_models(scratch)
        sizes = [scratch / str(count) for count in (PICTURES, 10 * PICTURES)]
        for data in sizes:
            write_inputs(data, int(data.name))
        for lines in zip(*(command_lines(scratch, data) for data in sizes), strict=True):
            small, large = (
                cost_of(*RZOO, *line.split(), RZOO_CACHE=data / "cache")
                for line, data in zip(lines, sizes, strict=True)
            )
            times, memory = large.seconds / small.seconds, large.peak_mb / small.peak_mb
            print(
                f"{lines[0].split()[0]:10}{small.seconds:5.1f} to {large.seconds:5.1f} s ({times:.1f}x), "
                f"{small.peak_mb:.0f} to {large.peak_mb:.0f} MB ({memory:.1f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
