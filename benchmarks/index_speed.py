"""Indexing, from files to stored vectors, beside stock transformers and ONNX Runtime, both fp32 at batch 16."""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
import torch
from harness import scratch_folder, seconds, write_photos
from stock import BATCH, Stock

import rzoo
from indexing.index import Encoder, build_index


def compare(label: str, folder: Path, stock: Stock, peers: dict, encoder: Encoder) -> None:
    files, found = sorted(folder.iterdir()), {}

    def index() -> None:
        found["ours"] = build_index(rzoo.open_gallery(folder), encoder).features

    def encode(name: str) -> None:
        found[name] = stock.encode_files(files, peers[name])
        np.save(folder.with_suffix(".npy"), found[name])

    ours = seconds(index)
    print(f"{label}, {len(files)} files\n  {'Retrieval Zoo':20}{1000 * ours / len(files):7.1f} ms an image")
    for name in peers:
        theirs = seconds(encode, name)
        print(f"  {name:20}{1000 * theirs / len(files):7.1f} ms an image, {theirs / ours:.1f}x ours")
    cosines = torch.cosine_similarity(torch.tensor(np.float32(found["ours"])), torch.tensor(found["transformers"]))
    print(f"  cosine to fp32: lowest {cosines.min():.4f}, mean {cosines.mean():.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="A folder of JPEGs to sample. Without it they are generated.")
    parser.add_argument("--batches", type=int, default=6)
    options = parser.parse_args()
    model = rzoo.load_model("sum.siglip2")
    stock, encoder = Stock(model.compute.device), model.gallery_encoder
    with scratch_folder() as scratch:
        peers = {"transformers": None} | (
            {"ONNX Runtime": stock.onnx_network(scratch)} if stock.device == "cpu" else {}
        )
        warm_up = write_photos(scratch / "warm-up", BATCH)
        encoder.encode(np.stack([encoder.read(file) for file in warm_up]))
        for network in peers.values():
            stock.encode_files(warm_up, network)
        write_photos(scratch / "large", 2 * BATCH, (4000, 3000))
        if options.photos:
            (scratch / "small").mkdir()
            sample = np.random.default_rng().permutation(sorted(options.photos.glob("*.jpg")))
            for file in sample[: options.batches * BATCH]:
                shutil.copy(file, scratch / "small")
        else:
            write_photos(scratch / "small", options.batches * BATCH)
        os.environ["RZOO_CACHE"] = str(scratch / "cache")
        compare("Small photos", scratch / "small", stock, peers, encoder)
        compare("12-megapixel photos", scratch / "large", stock, peers, encoder)


if __name__ == "__main__":
    main()
