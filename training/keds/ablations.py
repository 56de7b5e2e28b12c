"""The ablations of KEDs' supplement, with controls that show what the knowledge base adds."""

import math
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from indexing.cache import cached_json, write_json
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.progress import notice
from training.keds.ablation_plot import Point, save_plot
from training.keds.runs import knowledge_of, run
from training.keds.settings import AblationSettings, KedsSettings
from training.keds.tuning import Reading
from zoo.compute import Compute
from zoo.datasets import open_dataset
from zoo.datasets.dataset import Dataset
from zoo.evaluation.entrants import contents
from zoo.methods.keds.building import with_other_images
from zoo.methods.keds.knowledge import KnowledgeBase, Lookup
from zoo.methods.keds.model import Keds
from zoo.methods.keds.pairs import sample_rows
from zoo.model import load_model
from zoo.registry import find_record, locate_weights

FORMAT = 1
RESULTS, PLOT = "ablations.json", "ablations.png"


class RandomLookup(Lookup):
    """The control: as many rows as KEDs would read, whatever the image."""

    def __init__(self, base: KnowledgeBase, compute: Compute, seed: int) -> None:
        super().__init__(base, compute)
        self.random = torch.Generator().manual_seed(seed)

    def find(self, references: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        images, captions = torch.randint(len(self.base), (2, len(references), count), generator=self.random)
        return images, captions


def run_ablations(settings: AblationSettings) -> Path:
    """Each run and each score is kept as it finishes, so a second call goes on from there."""
    if not settings.data or not settings.benchmark or settings.out is None:
        raise InputError("give --data, the image-caption pairs, and --benchmark, the folder to score on")
    study = _Study(settings, settings.out, open_dataset(settings.dataset, settings.benchmark))
    points = [*study.at_test_time(), *study.in_training()]
    about = {"format": FORMAT, "benchmark": str(study.dataset), "queries": len(study.dataset.triplets)}
    write_json(settings.out / RESULTS, about | {"points": [point._asdict() for point in points]}, indent=2)
    save_plot(settings.out / PLOT, points)
    return settings.out


class _Study:
    def __init__(self, settings: AblationSettings, out: Path, dataset: Dataset) -> None:
        rows = sample_rows(len(dataset.triplets), settings.queries or len(dataset.triplets), settings.seed)
        self.settings, self.out, self.compute = settings, out, Compute.choose(settings.device)
        self.dataset = replace(dataset, triplets=[dataset.triplets[row] for row in rows])

    def at_test_time(self) -> Iterator[Point]:
        settings = self.settings
        name = settings.model or self._train("share-1", share=1.0)
        model, point = self._load(name), partial(self._point, name)
        base, count = model.lookup.base, model.neighbours

        def read(lookup: Lookup = model.lookup, neighbours: int = count) -> Reading:
            model.lookup, model.neighbours = lookup, neighbours
            return Reading.of(model, self.dataset)

        def read_with(change: Callable[[KnowledgeBase], KnowledgeBase]) -> Reading:
            return read(Lookup(change(base), self.compute))

        trained = cache(read)
        yield (usual := point("controls", "as trained", trained))
        if len(model.streams) > 1:
            yield point("controls", "image stream alone", trained, mix=0.0)
            yield point("controls", "text stream alone", trained, mix=1.0)
        yield point("controls", "random neighbours", partial(read, RandomLookup(base, self.compute, settings.seed)))
        swap = partial(with_other_images, encoder=settings.encoder, compute=self.compute)
        yield point("controls", f"{Path(settings.encoder).name} swapped in", partial(read_with, swap))
        for size in sorted({size for size in settings.sizes if size < len(base)}):
            fewer = partial(KnowledgeBase.select, rows=sample_rows(len(base), size, settings.seed))
            yield point("size", f"{size:,}", partial(read_with, fewer))
        yield Point("size", f"{len(base):,}", usual.metrics)
        for asked in sorted({*settings.counts, count}):
            if asked == count:
                yield Point("neighbours", str(count), usual.metrics)
            else:
                yield point("neighbours", str(asked), partial(read, neighbours=asked))

    def in_training(self) -> Iterator[Point]:
        settings = self.settings
        for share in sorted({*settings.shares, 1.0}):
            usual = self._trained_point("share", f"{share:.0%}", self._train(f"share-{share:g}", share=share))
            yield usual
        yield Point("encoder", "backbone", usual.metrics)
        if not (folder := self.out / f"knowledge-{digest_of(settings.knowledge, settings.encoder)[:8]}").exists():
            with_other_images(knowledge_of(settings), settings.encoder, self.compute).save(folder)
        other = self._train("other-encoder", share=1.0, knowledge=str(folder))
        yield self._trained_point("encoder", Path(settings.encoder).name, other)

    def _train(self, name: str, **changes: Any) -> Path:
        """A smaller share is gone through more often, so that the runs differ in their data and not in length."""
        kept = {field.name: getattr(self.settings, field.name) for field in fields(KedsSettings)}
        epochs = math.ceil(self.settings.epochs / changes["share"])
        return run(replace(KedsSettings(**kept), out=self.out / name, epochs=epochs, **changes))

    def _trained_point(self, study: str, label: str, folder: Path) -> Point:
        return self._point(folder, study, label, lambda: Reading.of(self._load(folder), self.dataset))

    def _point(self, model: str | Path, study: str, label: str, read: Callable[[], Reading], **changes: Any) -> Point:
        record = find_record(model)
        weights = contents([locate_weights(record.weights or "")])
        asked = [(triplet.reference, triplet.text) for triplet in self.dataset.triplets]
        key = digest_of(weights, asked, study, label, self.settings.seed)
        metrics = cached_json(self.out / "scores" / f"{key}.json", lambda: read().metrics(**changes))
        notice(f"{study}, {label}: R@10 {metrics['R@10']:.1f}")
        return Point(study, label, metrics)

    def _load(self, name: str | Path) -> Keds:
        if not isinstance(model := load_model(name, self.settings.device), Keds):
            raise InputError(f"{name} is no KEDs model")
        return model
