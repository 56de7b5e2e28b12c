"""A shortlist from a large index, through faiss. The searcher then scores the shortlist exactly."""

from collections.abc import Callable
from pathlib import Path

import faiss
import numpy as np

from indexing.cache import cache_dir
from indexing.progress import progress
from indexing.sealed import sealed_file

FORMAT = 1
_ITEMS_PER_LIST = 2000
# A text points away from where images cluster, so its best items are spread over many lists.
_SHARE_OF_LISTS_PROBED = 0.25
_TRAINING_ITEMS = 40_000
_BLOCK = 16_384
_INDEXES_KEPT = 6
_MAX_GPU_RESULTS = 2048  # faiss's own limit


class Shortlister:
    """`read(rows)` gives unit vectors. `key` names their content, under which the built index is cached."""

    def __init__(self, read: Callable[[np.ndarray], np.ndarray], count: int, key: str) -> None:
        if faiss.get_num_gpus():
            self._index, self.max_depth = _flat_on_gpus(read, count), _MAX_GPU_RESULTS
            return
        path = cache_dir("approximate") / f"{key}.{FORMAT}.faiss"
        sealed_file(path, lambda scratch: _build(read, count, scratch), _INDEXES_KEPT)
        self._index, self.max_depth = faiss.read_index(str(path)), count // 20
        lists = faiss.extract_index_ivf(self._index)
        lists.nprobe = max(1, round(lists.nlist * _SHARE_OF_LISTS_PROBED))

    def __call__(self, query: np.ndarray, depth: int) -> np.ndarray:
        """About the `depth` best rows, in gallery order."""
        rows = self._index.search(query[None], depth)[1][0]
        return np.sort(rows[rows >= 0])  # faiss pads with -1


def _build(read: Callable[[np.ndarray], np.ndarray], count: int, path: Path) -> None:
    """Inverted lists of 4-bit codes, one for every two dimensions, which a processor scans in its registers."""
    sample = read(np.sort(np.random.default_rng(0).permutation(count)[:_TRAINING_ITEMS]))
    width = sample.shape[1]
    codes = width // 2 if width % 2 == 0 else width
    index = faiss.index_factory(
        width, f"IVF{max(1, count // _ITEMS_PER_LIST)},PQ{codes}x4fsr", faiss.METRIC_INNER_PRODUCT
    )
    index.train(sample)
    _add_all(index, read, count)
    faiss.write_index(index, str(path))


def _flat_on_gpus(read: Callable[[np.ndarray], np.ndarray], count: int) -> "faiss.Index":
    """A GPU scans everything in fp16 faster than it would pay to cluster."""
    options = faiss.GpuMultipleClonerOptions()
    options.useFloat16 = True
    index = faiss.index_cpu_to_all_gpus(faiss.IndexFlatIP(read(np.arange(1)).shape[1]), options)
    _add_all(index, read, count)
    return index


def _add_all(index: "faiss.Index", read: Callable[[np.ndarray], np.ndarray], count: int) -> None:
    with progress("Preparing fast search", count) as advance:
        for start in range(0, count, _BLOCK):
            index.add(block := read(np.arange(start, min(start + _BLOCK, count))))
            advance(len(block))
