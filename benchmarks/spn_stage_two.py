"""Time SPN's stage 2, bank included, against the procedure of the authors' code, on the same model and triplets.

The model is CLIP4CIR with random weights, the pictures are stand-ins, and the texts are FashionIQ's.
Both sides load the start, build their banks from nothing, take the same batches and write a checkpoint.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np
import open_clip
import torch
from harness import scratch_folder, seconds, write_photos
from PIL import Image
from torch.nn.functional import cross_entropy, normalize

from training.recipe import configure
from training.spn.settings import StageTwo
from training.spn.stages import stage_two
from zoo.checkpoint import read_record
from zoo.datasets import open_dataset
from zoo.preprocess import Preprocess


def write_data(root: Path, fashioniq: Path, count: int) -> None:
    """With as many pictures a triplet as FashionIQ has, once each of its references starts a generated triplet."""
    real = open_dataset("fashioniq", fashioniq, "train").triplets
    pool, references = {item for t in real for item in (t.reference, t.target)}, {t.reference for t in real}
    photos = write_photos(root / "images", round(count * len(pool) / (len(real) + len(references))))
    names, random = [photo.stem for photo in photos], np.random.default_rng(0)
    records = [
        {"candidate": names[row % len(names)], "target": names[(row + 7) % len(names)], "captions": real[pick].captions}
        for row, pick in enumerate(random.choice(len(real), count, replace=False))
    ]
    for file, content in {"captions/cap.dress": records, "image_splits/split.dress": names}.items():
        (root / file).parent.mkdir()
        (root / f"{file}.train.json").write_text(json.dumps(content))
    print(f"{count} triplets, {len(names)} pictures")


def original(start: Path, config: dict, settings: StageTwo) -> list[float]:
    """Two walks over the triplets encode both of their images; texts run at 77 positions; each step moves the bank."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    clip = open_clip.CLIP(**config).to(device).eval()
    clip.load_state_dict(torch.load(start, weights_only=True)["CLIP"])
    dataset = open_dataset("fashioniq", settings.data, "train")
    triplets, images, size = dataset.triplets, dataset.images, settings.batch_size
    preprocess = Preprocess(config["vision_cfg"]["image_size"], target_pad=1.25)
    pairs = torch.tensor([[images.rows[t.reference], images.rows[t.target]] for t in triplets])

    @torch.no_grad()
    def walk() -> torch.Tensor:
        bank = torch.zeros(len(images), config["embed_dim"])
        for rows in pairs.flatten().split(32):
            pixels = np.stack([preprocess(Image.open(images.locate(row)).convert("RGB")) for row in rows.tolist()])
            bank[rows] = clip.encode_image(torch.from_numpy(pixels).to(device)).float().cpu()
        return bank

    targets, references = normalize(walk()), walk()
    clip.visual.requires_grad_(False)
    learning = [parameter for parameter in clip.parameters() if parameter.requires_grad]
    optimiser, losses = torch.optim.AdamW(learning, settings.lr, settings.betas, settings.eps), []
    for epoch in range(settings.epochs):
        random = np.random.default_rng([settings.seed, epoch])  # our order and wordings, so that the losses compare
        order, draws, steps = random.permutation(len(triplets)), random.random(len(triplets)), []
        for at in range(0, len(order) - size + 1, size):
            rows = order[at : at + size]
            texts = [triplets[row].wordings[int(4 * draw)] for row, draw in zip(rows, draws[at:], strict=False)]
            queries = references[pairs[rows, 0]].to(device) + clip.encode_text(open_clip.tokenize(texts).to(device))
            loss = cross_entropy(normalize(queries) @ targets.to(device).T / settings.tau, pairs[rows, 1].to(device))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            steps.append(loss.item())
        losses.append(float(np.mean(steps)))
    torch.save({"state_dict": clip.state_dict()}, start.with_name("best.pt"))
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fashioniq", type=Path, help="FashionIQ's annotations; its pictures are not needed.")
    parser.add_argument("--clip", default="RN50-quickgelu", help="An architecture of open_clip.")
    parser.add_argument("--triplets", type=int, default=96)
    parser.add_argument("--batch-size", type=int, default=32)
    given = parser.parse_args()
    with scratch_folder() as folder:
        write_data(folder / "data", given.fashioniq, given.triplets)
        os.environ["RZOO_CACHE"] = str(folder / "cache")
        config, start = open_clip.get_model_config(given.clip), folder / "stage1.pt"
        torch.manual_seed(0)
        torch.save({"CLIP": open_clip.CLIP(**config).state_dict()}, start)
        (folder / "config.json").write_text(json.dumps({"open_clip": config}))
        changes = {"data": folder / "data", "model": str(start), "out": folder / "run", "batch_size": given.batch_size}
        changes |= {"generated": None, "validation": None, "precision": "no"}
        _, settings = configure("clip4cir-spn.fashioniq", changes)
        assert isinstance(settings, StageTwo)
        ours, losses = seconds(stage_two, settings), list[float]()
        epochs = read_record(folder / "run").training["epochs"]
        print(f"ours     {ours:6.1f} s, losses", *(f"{epoch['loss']:.3f}" for epoch in epochs), flush=True)
        theirs = seconds(lambda: losses.extend(original(start, config, settings)))
        print(f"original {theirs:6.1f} s, losses", *(f"{loss:.3f}" for loss in losses))
        print(f"{theirs / ours:.1f}x as fast")


if __name__ == "__main__":
    main()
