"""Search of a million vectors beside faiss's exact search, and recall for composed queries on real pictures.

Each of the million is a real image vector moved up to half-way to one of its 20 nearest neighbours, plus noise with
the real vectors' own covariance at 0.3 of their spread. The real ones are the built-in gallery's and those of every
--gallery. Queries are composed: a picture of those galleries and a short change, through the default model.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import faiss
import numpy as np
import torch
from harness import median_ms, peak_mb, scratch_folder, seconds

from indexing.digests import digest
from indexing.gallery import Gallery
from indexing.index import Index, build_index
from indexing.search import Searcher, unit_vectors
from indexing.sources import open_gallery
from zoo.retriever import load_image_model

QUERIES = 200
BLOCK = 50_000
CHANGES = (
    "make it blue",
    "in red",
    "with stripes",
    "two of them",
    "at the beach",
    "for a child",
    "at night",
    "smaller",
)


def searcher_of(features: np.ndarray) -> Searcher:
    ids = [f"{row}.jpg" for row in range(len(features))]
    return Searcher(Index(Gallery("many", ids, [digest(item.encode()) for item in ids], Path), features))


def top_ten(searcher: Searcher, query: np.ndarray) -> list[int]:
    return [row for row, _ in searcher.rank(torch.from_numpy(query[None]), 10, [[]], {})[0]]


def recall(found: list[list[int]], exact: np.ndarray) -> float:
    return float(np.mean([len(set(rows) & set(best)) / 10 for rows, best in zip(found, exact.tolist(), strict=True)]))


def derive(real: torch.Tensor, count: int, path: Path, exact: faiss.Index) -> None:
    torch.manual_seed(0)
    neighbours = torch.cat([(block @ real.T).topk(21).indices[:, 1:] for block in real.split(2000)])
    spreads, axes = torch.linalg.eigh(real.T.cov())
    colouring = 0.3 * spreads.clamp_min(0).sqrt()[:, None] * axes.T
    derived = np.lib.format.open_memmap(path, "w+", np.float16, (count, real.shape[1]))
    for start in range(0, count, BLOCK):
        rows = torch.randint(len(real), (min(BLOCK, count - start),))
        towards = real[neighbours[rows, torch.randint(20, rows.shape)]]
        block = real[rows].lerp(towards, torch.rand(len(rows), 1) / 2) + torch.randn(towards.shape) @ colouring
        derived[start : start + len(rows)] = block.numpy()
        exact.add(unit_vectors(derived[start : start + len(rows)]).numpy())
    derived.flush()


def search_saved(folder: Path) -> None:
    """Runs in a process of its own, so that its memory is that of searching alone."""
    searcher, queries = searcher_of(np.load(folder / "vectors.npy", mmap_mode="c")), np.load(folder / "queries.npy")
    report = {"build": seconds(searcher.shortlister), "found": [top_ten(searcher, query) for query in queries]}
    report["ms"] = median_ms(lambda query: top_ten(searcher, query), queries)
    print(json.dumps(report | {"mb": peak_mb()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gallery", action="append", default=["openmoji"])
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--search-saved", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.search_saved:
        return search_saved(options.search_saved)
    model = load_image_model("combiner-spn.siglip2", "cpu")
    raw = np.concatenate([build_index(open_gallery(one), model.gallery_encoder).features for one in options.gallery])
    references = torch.tensor(np.float32(np.random.default_rng(0).permutation(raw)[:QUERIES]))
    with torch.no_grad():
        queries = model.compose(references, [CHANGES[row % len(CHANGES)] for row in range(QUERIES)]).numpy()
    real = unit_vectors(raw)
    with scratch_folder() as scratch, patch.dict("os.environ", RZOO_CACHE=str(scratch)):
        with patch("indexing.search.APPROXIMATE_FROM", 0):
            forced = searcher_of(raw)
        share = recall([top_ten(forced, query) for query in queries], np.argsort(-queries @ real.numpy().T)[:, :10])
        print(f"{len(raw):,} real pictures, approximate search forced: recall@10 {share:.3f}", flush=True)

        exact = faiss.IndexFlatIP(real.shape[1])
        derive(real, options.count, scratch / "vectors.npy", exact)
        np.save(scratch / "queries.npy", queries)
        ours = json.loads(subprocess.check_output([sys.executable, __file__, "--search-saved", scratch]))
    theirs = median_ms(lambda query: exact.search(query[None], 10), queries[:15])
    print(f"{options.count:,} vectors: {ours['ms']:.1f} ms; faiss exact {theirs:.0f} ms, {theirs / ours['ms']:.1f}x")
    share = recall(ours["found"], exact.search(queries, 10)[1])
    return print(f"  recall@10 {share:.3f}; at most {ours['mb']:.0f} MB; built once in {ours['build']:.0f} s")


if __name__ == "__main__":
    main()
