"""From a folder of pictures to a head for them: caption, pair, and train against the bank."""

from dataclasses import replace
from pathlib import Path

from indexing.errors import InputError
from training.heads.settings import AdaptSettings
from training.heads.start import starting_head
from training.heads.task import HeadTask, Source
from training.loop import train
from training.triplets.generate import generate
from training.triplets.options import TripletOptions
from training.triplets.pool import open_pool
from zoo.compute import Compute
from zoo.methods.spn_paper import SPN


def adapt(settings: AdaptSettings) -> Path:
    def build(compute: Compute) -> HeadTask:
        if not (place := settings.gallery or settings.data):
            raise InputError("give --data, the folder of pictures")
        options = TripletOptions(
            captions=settings.captions,
            columns=settings.columns,
            captioner=settings.captioner or (None if settings.captions or settings.columns else "vocabulary"),
            model=settings.model,
            edits=True,
            per_reference=settings.per_reference,
            device=compute.device,
        )
        model, pool = starting_head(settings, compute), open_pool(place)
        triplets, start = generate(pool, options).triplets, model.record
        name = Path(start.name).name  # cards get published, so no folder of this machine is named
        data = f"{len(triplets):,} triplets generated from the {len(pool.gallery):,} pictures of {pool.gallery.name}"
        model.record = replace(
            start,
            summary=f"{name}, adapted to {pool.gallery.name} without annotated triplets.",
            baseline=name,
            training_data=data + (f". Before that, as {name}: {start.training_data}" if start.training_data else ""),
            training={},
            papers=tuple(dict.fromkeys((SPN, *start.papers))),
            measured=(),
            reported=(),
        )
        return HeadTask(model, [Source(pool.gallery, 1.0, generated=triplets)], settings)

    return train(build, settings)
