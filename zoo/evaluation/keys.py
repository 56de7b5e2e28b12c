"""Match the ids in other people's files to a data set's queries and images."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from urllib.parse import unquote

import numpy as np

from indexing.errors import InputError
from indexing.images import SUFFIXES
from zoo.datasets.dataset import Dataset


class Keys:
    """An image may also go by its file's name or path, and `dress-0` by `dress_0`, `dress:0` or `dress/0`."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._rows = {triplet.id: row for row, triplet in enumerate(dataset.triplets)}

    @cached_property
    def _queries(self) -> dict[str, str]:
        return _aliases(self._rows, _plain_query)

    @cached_property
    def _images(self) -> dict[str, str]:
        return _aliases(self.dataset.ids, _plain_image)

    def queries(self, keys: Iterable[str], places: Iterable[str]) -> list[int]:
        """Their rows in the data set. `places` say where each key stands in its file."""
        rows: dict[int, None] = {}
        for key, place in zip(keys, places, strict=True):
            if (found := key if key in self._rows else self._queries.get(_plain_query(key))) is None:
                span = f"its ids run from {self.dataset.triplets[0].id} to {self.dataset.triplets[-1].id}"
                raise InputError(f"{place}: {self.dataset} has no query {key[:80]!r}; {span}")
            if self._rows[found] in rows:
                raise InputError(f"{place}: the query {key[:80]!r} is given twice")
            rows[self._rows[found]] = None
        return list(rows)

    def image(self, key: str) -> str | None:
        if key in self.dataset.positions:
            return key
        if (decoded := unquote(key)) in self.dataset.positions:
            return decoded
        plain = _plain_image(key)
        unlisted = self.dataset.absent_listing and plain.isascii() and plain.isdigit()
        return self._images.get(plain, plain if unlisted else None)

    def answered(self, rows: Collection[int], file: str, partial: bool) -> np.ndarray:
        """A mask of the queries that a file answers. Unless `partial`, it must answer all."""
        mask = np.zeros(len(self._rows), bool)
        mask[list(rows)] = True
        if not mask.any():
            raise InputError(f"{file} holds no rankings")
        if not mask.all() and not partial:
            raise InputError(
                f"{file} lacks {(~mask).sum():,} of the {len(mask):,} queries of {self.dataset}, such as "
                f"{self.dataset.triplets[int(mask.argmin())].id}; check the split, or score the rest with --partial"
            )
        return mask


def _aliases(ids: Iterable[str], plain: Callable[[str], str]) -> dict[str, str]:
    forms = {item: plain(item) for item in ids}
    counts = Counter(forms.values())
    return {form: item for item, form in forms.items() if counts[form] == 1}


def _plain_query(key: str) -> str:
    return re.sub(r"[-_:/.]0*(?=\d+$)", "-", unquote(key).casefold())


def _plain_image(key: str) -> str:
    name = unquote(key).replace("\\", "/").rpartition("/")[2]
    stem, dot, suffix = name.rpartition(".")
    name = stem if (dot + suffix).lower() in SUFFIXES else name
    return name.lstrip("0") or "0" if name.isdigit() else name
