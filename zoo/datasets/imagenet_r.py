"""ImageNet-R domain conversion, as in Pic2Word: find a photo's class as a cartoon, origami, toy or sculpture."""

from pathlib import Path

from indexing.errors import InputError
from indexing.tables import read_text, relative_path
from zoo.datasets.annotations import first_existing, no_such_split
from zoo.datasets.dataset import Dataset, Protocol, Triplet

DOMAINS = ("cartoon", "origami", "toy", "sculpture")  # a gallery label is the class + 1000 x the position here
PROTOCOL = Protocol(reference="kept", recall_at=(10, 50), fraction_recall=True, headline=("R@10", "R@50"))
_QUERIES, _GALLERY, _FOLDER = "imgnet_real_query.txt", "imgnet_targets.txt", "imgnet"


def read(root: Path, split: str) -> Dataset:
    """`root` is the folder `imgnet`, under any name, or the one above it."""
    folder = first_existing(root, _QUERIES, f"{_FOLDER}/{_QUERIES}").parent
    if split != "val":
        raise no_such_split(root, split, ["val"], _QUERIES)
    gallery, queries = _labels(folder / _GALLERY), _labels(folder / _QUERIES)
    members: dict[int, list[str]] = {}
    for item, label in gallery.items():
        members.setdefault(label, []).append(item)
    correct = {label: tuple(items) for label, items in members.items()}
    triplets = [
        Triplet(
            f"{domain}-{row}",
            item,
            (f"a {domain}",),
            correct.get(label + 1000 * number, ()),  # a query with no correct image stays, and scores 0
            domain,
            prompt=f"a {domain} of *",
        )
        for number, domain in enumerate(DOMAINS)
        for row, (item, label) in enumerate(queries.items())
    ]
    return Dataset("imagenet-r", split, triplets, dict.fromkeys(DOMAINS, tuple(gallery)), folder.joinpath, PROTOCOL)


def _labels(path: Path) -> dict[str, int]:
    labels = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (cells := line.strip().rsplit(maxsplit=1)):
            continue
        if len(cells) != 2 or not cells[1].isdecimal():
            raise InputError(f"{path}, line {number}: expected an image's path and its label, a whole number")
        labels[relative_path(cells[0]).as_posix().removeprefix(f"{_FOLDER}/")] = int(cells[1])
    return labels
