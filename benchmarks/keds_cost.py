"""What KEDs costs beyond Pic2Word: a batch at the paper's size, and one query through the bundled pair.

At the paper's size, weights and rows are random. Both models spend the same on the images, so that part is timed once
and counted for both: its noise would otherwise hide the difference.
"""

import argparse
import json
import os
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import open_clip
import torch
from harness import scratch_folder, seconds, write_photos
from safetensors.torch import save_file

from indexing.openmoji import open_openmoji
from zoo.compute import Compute
from zoo.methods.keds.knowledge import KnowledgeBase
from zoo.model import build_model, load_model
from zoo.records import ModelRecord
from zoo.retriever import Query, Retriever

ROWS, BATCH, WIDTH, GALLERY = 500_000, 64, 768, 2297  # the gallery of CIRR val
WORDS = ["show", "two", "dogs", "instead", "of", "one", "and", "a", "brown", "sofa", "in", "the", "garden"]
RANDOM = np.random.default_rng(0)
COMPUTE = Compute.choose()


def texts(count: int) -> list[str]:
    """13 tokens on average, as CIRR's captions are."""
    return [" ".join(RANDOM.choice(WORDS, RANDOM.integers(6, 21))) for _ in range(count)]


def alternated(works: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Median seconds, after a first turn that loads the runtimes."""
    turns = [{name: seconds(work) for name, work in works.items()} for _ in range(repeats + 1)]
    return {name: statistics.median(turn[name] for turn in turns[1:]) for name in works}


def report(title: str, times: dict[str, float]) -> None:
    pic2word, keds = times.values()
    print(
        f"{title}: Pic2Word {1000 * pic2word:,.0f} ms, KEDs {1000 * keds:,.0f} ms, {keds / pic2word - 1:+.1%}",
        flush=True,
    )


def bundled(scratch: Path) -> None:
    gallery, photos = open_openmoji(), iter(write_photos(scratch / "photos", 40))
    retrievers = {name: Retriever(load_model(name), gallery) for name in ("pic2word.siglip2", "keds.siglip2")}

    def search(retriever: Retriever, upload: bool) -> None:
        retriever.search([Query(next(photos), *texts(1)) if upload else Query(None, *texts(1), gallery.ids[0])])

    for title, upload in (("One query with a new photo", True), ("One query with a known reference", False)):
        report(title, alternated({name: partial(search, found, upload) for name, found in retrievers.items()}, 11))


@torch.no_grad()
def paper_size(scratch: Path) -> None:
    os.environ["RZOO_CACHE"] = str(scratch / "cache")
    config = open_clip.get_model_config("ViT-L-14-quickgelu")
    save_file(open_clip.CLIP(**config).state_dict(), scratch / "open_clip_model.safetensors")
    (scratch / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    names = ("pic2word", "keds")
    models = {name: build_model(ModelRecord(name, name, backbone=str(scratch)), COMPUTE).eval() for name in names}
    models["keds"].use(KnowledgeBase(*(torch.randn(ROWS, WIDTH, dtype=torch.float16).numpy() for _ in range(2))))
    encoder, asked = models["keds"].gallery_encoder, texts(BATCH)
    gallery = torch.randn(GALLERY, WIDTH, device=COMPUTE.device)
    pixels, encoded = RANDOM.standard_normal((BATCH, 3, 224, 224), np.float32), []
    encoder.encode(pixels[:4] if COMPUTE.device == "cpu" else pixels)
    images = seconds(lambda: encoded.append(encoder.encode(pixels)))
    references = torch.from_numpy(encoded[0]).to(COMPUTE.device, torch.float32)

    def rank(name: str) -> None:
        (models[name].compose(references, asked) @ gallery.T).topk(50).indices.cpu()

    rest = alternated({name: partial(rank, name) for name in names}, 5)
    report(f"A batch of {BATCH} on ViT-L/14 with {ROWS:,} rows", {name: images + rest[name] for name in names})
    report("The same without encoding the images", rest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("bundled", "paper"))
    only = parser.parse_args().only
    for name, measure in (("bundled", bundled), ("paper", paper_size)):
        if only in (None, name):
            with scratch_folder() as scratch:
                measure(scratch)


if __name__ == "__main__":
    main()
