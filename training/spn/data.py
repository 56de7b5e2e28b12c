"""From a recipe's settings to triplets over one pool of distinct images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexing.errors import InputError
from indexing.gallery import Gallery, gallery_of_files
from indexing.progress import notice
from indexing.sources import open_gallery
from training.spn.pool import distinct_images
from training.spn.settings import TripletSettings
from training.spn.tasks import Triplets
from training.triplets.files import read_generated
from training.triplets.generation import Generation
from zoo.datasets import BUILT_IN, checked_root, open_dataset
from zoo.datasets.dataset import Dataset

_GENERATED = ("cap.extend_{}.train.json", "cap.rc2.train.extend_{}.json")


@dataclass(frozen=True, eq=False)
class Part:
    """One source of training images."""

    gallery: Gallery
    triplets: Sequence[tuple[str, str, Sequence[str]]]  # a reference's id, a target's, and the wordings
    description: str


@dataclass(frozen=True, eq=False)
class TrainingData:
    pool: Gallery
    triplets: Triplets
    description: str  # for the card


def open_split(settings: TripletSettings, split: str) -> Dataset:
    return open_dataset(settings.layout, _data(settings), split, images=settings.images)


def training_data(
    settings: TripletSettings, extra_negatives: str | None = None, generation: Generation | None = None
) -> TrainingData:
    """The pool is every image that a triplet names, and any extra ones. Images are known by their content."""
    parts = [human_triplets(settings)] if settings.human else []
    if generation:
        parts.append(_generated_here(generation))
    elif settings.generated:
        parts.append(_generated_earlier(settings))
    if not parts:
        raise InputError("there is nothing to train on with --human false and no --generated")
    if extra_negatives:
        extra = open_gallery(extra_negatives)
        parts.append(Part(extra, [], f"{len(extra):,} unlabelled images of {extra.name} as extra negatives"))
    pool, rows = distinct_images(_joined([part.gallery for part in parts]))
    usable, count = [], sum(len(part.triplets) for part in parts)
    for part in parts:
        contents = zip(part.gallery.ids, part.gallery.digests, strict=True)
        places = {item: rows[content] for item, content in contents if content in rows}
        found = [(places[r], places[t], texts) for r, t, texts in part.triplets if r in places and t in places]
        if part.triplets and not found:
            raise InputError(f"none of the {part.description} has both of its images")
        usable += found
    if len(usable) < count:
        notice(f"{count - len(usable):,} of {count:,} triplets are left out: an image is missing or unreadable")
    references, targets, wordings = zip(*usable, strict=True)
    description = "; ".join([part.description for part in parts] + [f"{len(usable):,} usable"] * (len(usable) < count))
    return TrainingData(pool, Triplets(np.array(references), np.array(targets), wordings), description)


def human_triplets(settings: TripletSettings) -> Part:
    dataset = open_split(settings, settings.split)
    if not dataset.labelled:
        raise InputError(f"{dataset} has no targets to train on")
    named = [(t.reference, t.target, t.wordings) for t in dataset.triplets if t.targets]
    images, used = dataset.require_images(), {item for *pair, _ in named for item in pair}
    gallery = images.select([row for row, item in enumerate(images.ids) if item in used])
    return Part(gallery, named, f"{len(named):,} triplets of {dataset}")


def _data(settings: TripletSettings) -> Path | None:
    if settings.data is None and settings.dataset != BUILT_IN:
        raise InputError(f"give --data, a table of triplets or the folder of a data set laid out as {settings.dataset}")
    return settings.data


def _generated_here(generation: Generation) -> Part:
    gallery = generation.pool.gallery
    named = [(gallery.ids[t.reference], gallery.ids[t.target], t.wordings) for t in generation.triplets]
    return Part(gallery, named, f"{len(named):,} triplets generated from {gallery.name}")


def _generated_earlier(settings: TripletSettings) -> Part:
    root = checked_root(settings.layout, _data(settings) or ".")
    root = root if root.is_dir() else root.parent
    file = _find_generated(root, settings.generated or "")
    if not (named := [(str(r), str(t), texts) for r, t, texts in read_generated(file, root)]):
        raise InputError(f"{file} holds no triplets")
    paths = [path for path in dict.fromkeys(item for r, t, _ in named for item in (r, t)) if Path(path).is_file()]
    return Part(gallery_of_files(file.name, paths, paths), named, f"{len(named):,} generated triplets ({file.name})")


def _find_generated(root: Path, name: str) -> Path:
    """A path, the data set's file with this tag, or failing that its only file of generated triplets."""
    if (path := Path(name).expanduser()).is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"no file of generated triplets {name}")
    patterns = [folders + pattern.format("*") for folders in ("", "*/", "*/captions/") for pattern in _GENERATED]
    files = sorted({file for pattern in patterns for file in root.glob(pattern)})
    if tagged := [file for file in files if file.name in [pattern.format(name) for pattern in _GENERATED]]:
        return tagged[0]
    if len(files) > 1:
        raise InputError(f"choose among the generated triplets with --generated: {', '.join(map(str, files))}")
    if not files:
        raise InputError(f"{root} has no generated triplets: make them with `rzoo triplets`, or give --generated none")
    notice(f"Using the generated triplets in {files[0]}")
    return files[0]


def _joined(galleries: Sequence[Gallery]) -> Gallery:
    """Each content once, with its digest as its id."""
    places: dict[str, tuple[Gallery, int]] = {}
    for gallery in galleries:
        for row, content in enumerate(gallery.digests):
            places.setdefault(content, (gallery, row))
    contents, located = list(places), list(places.values())
    return Gallery("the training images", contents, contents, lambda row: located[row][0].locate(located[row][1]))
