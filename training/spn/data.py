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
from zoo.datasets import checked_root, open_dataset

_GENERATED = ("cap.extend_{}.train.json", "cap.rc2.train.extend_{}.json")

_Named = tuple[str, str, Sequence[str]]  # a reference's id, a target's, and the wordings


@dataclass(frozen=True, eq=False)
class TrainingData:
    pool: Gallery
    triplets: Triplets
    description: str  # for the card


def training_data(settings: TripletSettings, extra_negatives: str | None = None) -> TrainingData:
    """The pool is every image that a triplet names, and any extra ones. Images are known by their content."""
    if settings.data is None and settings.dataset != "openmoji":
        raise InputError(f"give --data, the folder of a data set laid out as {settings.dataset}")
    if not settings.human and not settings.generated:
        raise InputError("there is nothing to train on with --human false and no --generated")
    parts = [_generated(settings)] if settings.generated else []
    parts = [_human(settings), *parts] if settings.human else parts
    if extra_negatives:
        extra = open_gallery(extra_negatives)
        parts.append((extra, [], f"{len(extra):,} unlabelled images of {extra.name} as extra negatives"))
    pool, rows = distinct_images(_joined([gallery for gallery, _, _ in parts]))
    usable, count = [], sum(len(named) for _, named, _ in parts)
    for gallery, named, _ in parts:
        places = {item: rows[found] for item, found in zip(gallery.ids, gallery.digests, strict=True) if found in rows}
        usable += [(places[r], places[t], texts) for r, t, texts in named if r in places and t in places]
    if not usable:
        raise InputError(f"none of the {count:,} training triplets has both of its images")
    if len(usable) < count:
        notice(f"{count - len(usable):,} of {count:,} triplets are left out: an image is missing or unreadable")
    references, targets, wordings = zip(*usable, strict=True)
    description = "; ".join(text for _, _, text in parts) + (f"; {len(usable):,} usable" if len(usable) < count else "")
    return TrainingData(pool, Triplets(np.array(references), np.array(targets), wordings), description)


def _human(settings: TripletSettings) -> tuple[Gallery, list[_Named], str]:
    dataset = open_dataset(settings.dataset, settings.data, settings.split)
    if not dataset.labelled:
        raise InputError(f"{dataset} has no targets to train on")
    named: list[_Named] = [(t.reference, t.target, t.wordings) for t in dataset.triplets if t.targets]
    images, used = dataset.require_images(), {item for *pair, _ in named for item in pair}
    gallery = images.select([row for row, item in enumerate(images.ids) if item in used])
    return gallery, named, f"{len(named):,} triplets of {dataset}"


def _generated(settings: TripletSettings) -> tuple[Gallery, list[_Named], str]:
    root = checked_root(settings.dataset, settings.data)
    root = root if root.is_dir() else root.parent
    file = _find_generated(root, settings.generated or "")
    named: list[_Named] = [(str(r), str(t), texts) for r, t, texts in read_generated(file, root)]
    paths = [path for path in dict.fromkeys(item for *pair, _ in named for item in pair) if Path(path).is_file()]
    return gallery_of_files(file.name, paths, paths), named, f"{len(named):,} generated triplets ({file.name})"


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
