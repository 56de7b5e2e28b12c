"""A data set made ready to rank entrants, each of them once."""

import json
import zipfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from indexing.cache import atomic_path, cache_dir
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.images import load_image
from zoo.datasets import ROOM_DATASETS, open_dataset
from zoo.datasets.dataset import Dataset
from zoo.evaluation.entrants import Entrant
from zoo.evaluation.feature_files import read_features
from zoo.evaluation.ranking_files import read_rankings
from zoo.evaluation.rankings import Rankings
from zoo.records import Kind
from zoo.registry import DEFAULT_IMAGE_MODEL, kind_of

IMAGE_OPTIONS = ("reference", "gallery", "captions", "images")
_ARRAYS = ("top", "ranks", "used", "subset_top", "known")


class Benchmark:
    """For images. `RoomBenchmark` replaces what is particular to them."""

    kinds: tuple[Kind, ...] = ("images",)

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def rows(self) -> dict[str, int]:
        return {triplet.id: row for row, triplet in enumerate(self.dataset.triplets)}

    def row(self, query: str) -> int:
        if query not in self.rows:
            raise InputError(f"{self.dataset} has no query {query[:80]!r}; its ids are like {next(iter(self.rows))}")
        return self.rows[query]

    def rankings(self, entrant: Entrant) -> Rankings:
        if entrant.record is None:
            if entrant.files[0].suffix.lower() == ".npz":
                return read_features(self.dataset, entrant.files[0], entrant.partial, entrant.max_bytes)
            return read_rankings(self.dataset, entrant.files, entrant.partial)
        if kind_of(entrant.record) not in self.kinds:
            ranked = "images" if kind_of(entrant.record) == "images" else "rooms"
            raise InputError(f"{entrant.name} ranks {ranked}, so it cannot be scored on {self.dataset}")
        data = self.fingerprint
        if not self.cacheable or (model := entrant.fingerprint()) is None:
            return self.rank_live(entrant)
        path = cache_dir("rankings") / f"{digest_of(data, model)}.npz"
        return self._stored(path) or self._store(path, self.rank_live(entrant))

    def _stored(self, path: Path) -> Rankings | None:
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
            arrays, about = {name: stored[name] for name in _ARRAYS}, json.loads(stored["about"].item())
            return Rankings(self.dataset.ids, **arrays, protocol=self.dataset.protocol, **about)
        return None

    def _store(self, path: Path, rankings: Rankings) -> Rankings:
        about = json.dumps({"missing_images": rankings.missing_images, "details": rankings.details}).encode()
        with atomic_path(path) as scratch:
            np.savez(scratch, about=about, **{name: getattr(rankings, name) for name in _ARRAYS})
        return rankings

    @cached_property
    def fingerprint(self) -> str:
        images = self.dataset.require_images()
        return digest_of(self.dataset.fingerprint, list(images.ids), list(images.digests))

    @property
    def cacheable(self) -> bool:
        return True

    @property
    def credit(self) -> str:
        return self.dataset.source.credit if isinstance(self.dataset.source, Gallery) else ""

    @property
    def default_models(self) -> list[str]:
        """The baseline first and the best last."""
        return ["sum.siglip2", "combiner.siglip2", DEFAULT_IMAGE_MODEL]

    @property
    def clusters(self) -> np.ndarray:
        """Queries with one label are drawn together by the bootstrap."""
        return np.arange(len(self.dataset.triplets))

    def rank_live(self, entrant: Entrant) -> Rankings:
        from zoo.evaluation.live import rank_with_model

        return rank_with_model(entrant.model, self.dataset, **entrant.options)

    def turns(self, rankings: Rankings, row: int) -> list[str]:
        """What was said after the query's text."""
        return []

    def rank_another_text(self, entrant: Entrant, before: Rankings, row: int, text: str) -> Rankings:
        from zoo.evaluation.live import rank_another_text

        return rank_another_text(entrant.model, self.dataset, row, text, **entrant.options)

    def picture(self, item: str, side: int) -> Image.Image | None:
        """None for an item whose file is absent or unreadable."""
        with suppress(InputError):
            if alone := self.dataset.image(item):
                picture = load_image(alone.locate(0), side)
                picture.thumbnail((side, side))
                return picture
        return None

    def title(self, item: str) -> str:
        source = self.dataset.source
        if isinstance(source, Gallery) and "title" in source.columns and item in source.rows:
            return source.columns["title"][source.rows[item]]
        return item


def open_benchmark(
    name: str | Dataset, root: str | Path | None = None, split: str = "val", **options: Any
) -> Benchmark:
    """`options` set the protocol: IMAGE_OPTIONS, or for rooms the fields of RoomOptions. None leaves a default."""
    given = {option: value for option, value in options.items() if value is not None}
    if isinstance(name, Dataset):
        return Benchmark(name.with_protocol(**given))
    if name.lower() in ROOM_DATASETS:
        from zoo.evaluation.room_benchmark import RoomBenchmark

        return RoomBenchmark(name.lower(), root, split, given)
    if foreign := given.keys() - set(IMAGE_OPTIONS):
        raise InputError(f"{name} has no option {min(foreign)!r}; image benchmarks take {', '.join(IMAGE_OPTIONS)}")
    return Benchmark(open_dataset(name, root, split, **given))
