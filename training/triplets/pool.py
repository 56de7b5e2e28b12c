"""From a gallery or a benchmark's training split to a pool without copies."""

from dataclasses import replace
from pathlib import Path

from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.progress import notice
from indexing.sources import BUILT_IN_GALLERIES, Source, open_gallery
from training.spn.pool import distinct_images
from training.triplets.files import POOL, read_copies
from training.triplets.generation import Pool
from zoo.datasets import checked_root, open_dataset

LAYOUTS = ("fashioniq", "cirr")
_GARMENTS = {"dress": "dress", "shirt": "shirt", "toptee": "top"}


def open_pool(source: str | Path, dataset: str | None = None) -> Pool:
    """A gallery's pictures, or with `dataset` those that the training triplets under the folder `source` name."""
    if dataset:
        return _benchmark_pool(dataset.lower(), checked_root(dataset, source))
    gallery, place = open_gallery(source), Source.parse(source).place
    path = Path(place).expanduser().resolve()
    on_disk = place not in BUILT_IN_GALLERIES and path.exists()
    return pool_of(gallery, (path if path.is_dir() else path.parent) if on_disk else None)


def pool_of(gallery: Gallery, root: Path | None = None) -> Pool:
    distinct, rows = distinct_images(gallery)
    if copies := len(rows) - len(distinct):
        notice(f"{copies:,} of {len(rows):,} pictures are copies of others, and count once")
    return Pool(distinct, gallery, rows, root)


def _benchmark_pool(layout: str, root: Path) -> Pool:
    if layout not in LAYOUTS:
        raise InputError(f"--dataset is {' or '.join(LAYOUTS)}, not {layout!r}; leave it out for any other pictures")
    dataset = open_dataset(layout, root, "train")
    images = dataset.require_images()
    named = {
        item: triplet.category for triplet in dataset.triplets for item in (triplet.reference, *triplet.targets[:1])
    }
    gallery = images.select([images.rows[item] for item in named if item in images.rows])
    pool = _listed_pool(gallery, root) if (root / POOL).exists() else pool_of(gallery, root)
    references = {pool.rows[triplet.reference] for triplet in dataset.triplets if triplet.reference in pool.rows}
    subjects = {row: _GARMENTS[named[item]] for item, row in pool.rows.items() if named[item] in _GARMENTS}
    return replace(pool, layout=layout, annotated=sorted(references), subjects=subjects)


def _listed_pool(gallery: Gallery, root: Path) -> Pool:
    """The copies as the authors' file lists them. A name that it lacks stands for itself."""
    names, places = read_copies(root / POOL)
    firsts: dict[str, int] = {}
    groups = [names[places[item]] if item in places else item for item in gallery.ids]
    for row, group in enumerate(groups):
        firsts.setdefault(group, gallery.rows.get(group, row))
    rows = {group: row for row, group in enumerate(firsts)}
    found = {item: rows[group] for item, group in zip(gallery.ids, groups, strict=True)}
    return Pool(gallery.select(list(firsts.values())), gallery, found, root)
