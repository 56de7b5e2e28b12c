"""The one path from a query to a ranking of images. The demo, the command line, Python and evaluation all take it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from PIL import Image

from indexing.digests import digest, file_digest
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.index import Index, build_index
from indexing.progress import notice
from indexing.remembered import Remembered
from indexing.search import Filters, Searcher
from zoo.composed import ComposedModel
from zoo.image_encoder import ImageEncoder
from zoo.model import load_model
from zoo.records import ModelRecord
from zoo.text_limit import check_text_length

QUERY_BATCH = 64
_RECENT_REFERENCES = 256

_searchers: WeakKeyDictionary[Gallery, dict[tuple[str, str], Searcher]] = WeakKeyDictionary()
_recent_references = Remembered[tuple[str, str], np.ndarray](_RECENT_REFERENCES)


@dataclass(frozen=True)
class Query:
    """A reference, as an image or as the id of a gallery item, and a text. Either may be left out."""

    image: Path | Image.Image | None = None
    text: str = ""
    item: str | None = None


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    columns: Mapping[str, str] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        """The columns stand beside `id` and `score`; one that has such a name itself becomes `id_column`."""
        columns = {name + "_column" * (name in ("id", "score")): value for name, value in self.columns.items()}
        return {"id": self.id, "score": self.score, **columns}


def load_image_model(model: str | Path | ModelRecord, device: str | None = None, exact: bool = False) -> ComposedModel:
    loaded = load_model(model, device, exact)
    if not isinstance(loaded, ComposedModel):
        raise InputError(f"{loaded.record.name} ranks rooms, not images: use it with `rzoo rooms`")
    return loaded


class Retriever:
    """A model on a gallery, which is indexed if need be. Models with one gallery encoder share its index."""

    def __init__(self, model: ComposedModel, gallery: Gallery, index: Index | None = None) -> None:
        self.model, self._whole = model, gallery
        shared = _searchers.setdefault(gallery, {}) if index is None else {}
        key = model.gallery_encoder.fingerprint, model.compute.device
        if key not in shared:
            shared[key] = Searcher(
                index or build_index(gallery, model.gallery_encoder), model.compute.device, exact=index is not None
            )
        self._searcher = shared[key]

    @property
    def gallery(self) -> Gallery:
        """The items that could be read. The columns of `scores` are its rows."""
        return self._searcher.gallery

    def search(
        self, queries: Sequence[Query], k: int = 10, where: Filters | None = None, **options: Any
    ) -> list[list[Hit]]:
        """The k best items for each query, among those whose columns match `where`. The reference is left out."""
        if k < 1:
            raise InputError(f"the number of results must be at least 1, not {k}")
        gallery, results = self.gallery, []
        for start in range(0, len(queries), QUERY_BATCH):
            batch = [replace(query, text=self._cut(query.text)) for query in queries[start : start + QUERY_BATCH]]
            contents = [self._content(query) for query in batch]
            left_out = [gallery.rows_with(content) if content else [] for content in contents]
            for ranking in self._searcher.rank(self._vectors(batch, contents, options), k, left_out, where or {}):
                results.append([Hit(gallery.ids[row], score, gallery.cells(row)) for row, score in ranking])
        return results

    def scores(self, queries: Sequence[Query], **options: Any) -> np.ndarray:
        """Exact scores [queries, items] with nothing left out, for evaluation. Pass about QUERY_BATCH at a time."""
        return self._searcher.scores(self._vectors(queries, [self._content(query) for query in queries], options))

    def prepare(self) -> "Retriever":
        """Do now what the first search of a large gallery would have to."""
        self._searcher.shortlister()
        return self

    def reference_features(self, query: Query) -> torch.Tensor:
        """What the model reads of a query's reference, as a batch of one."""
        if (content := self._content(query)) is None:
            raise InputError("the query has no reference image")
        return self._references([query], [content])

    def readable_part(self, text: str) -> str:
        """The longest start of a text, in whole words if it has any, that the model reads."""
        check_text_length(text)
        text = " ".join(text.encode(errors="replace").decode().split())
        if self.model.fits(text):
            return text
        kept = text[: bisect_left(range(1, len(text)), True, key=lambda end: not self.model.fits(text[:end]))]
        return kept.rpartition(" ")[0] or kept

    def _cut(self, text: str) -> str:
        kept = self.readable_part(text)
        if len(kept) < len(" ".join(text.split())):
            notice(f"The text is too long for {self.model.record.name} and was cut after “…{kept[-40:]}”")
        return kept

    def _content(self, query: Query) -> str | None:
        if query.item is not None:
            return self._whole.digests[self._whole.row(query.item)]
        if isinstance(query.image, Image.Image):
            seen = query.image.mode, query.image.size, query.image.getpalette(), query.image.info
            return digest(query.image.tobytes() + repr(seen).encode())
        return None if query.image is None else file_digest(query.image)

    @torch.no_grad()
    def _vectors(self, queries: Sequence[Query], contents: Sequence[str | None], options: Any) -> torch.Tensor:
        forms = [
            (content is not None, bool(query.text.strip())) for query, content in zip(queries, contents, strict=True)
        ]
        vectors: dict[int, torch.Tensor] = {}
        for has_image, has_text in set(forms):
            rows = [row for row, form in enumerate(forms) if form == (has_image, has_text)]
            texts = [queries[row].text for row in rows]
            if has_image:
                references = self._references([queries[row] for row in rows], [contents[row] or "" for row in rows])
                model = self.model
                found = model.compose(references, texts, **options) if has_text else model.from_images(references)
            elif has_text:
                found = self.model.from_texts(texts)
            else:
                raise InputError("a query needs an image, a text or both")
            vectors.update(zip(rows, found, strict=True))
        return torch.stack([vectors[row] for row in range(len(queries))])

    def _references(self, queries: Sequence[Query], contents: Sequence[str]) -> torch.Tensor:
        encoder, features = self.model.reference_encoder, {}
        if encoder.fingerprint == self.model.gallery_encoder.fingerprint:
            indexed = {content: self.gallery.rows_with(content) for content in contents}
            features = {content: self._searcher.features[rows[0]] for content, rows in indexed.items() if rows}
        files = {
            content: query.image if query.item is None else self._whole.locate(self._whole.row(query.item))
            for query, content in zip(queries, contents, strict=True)
            if content not in features
        }
        features |= _encode_references(encoder, files)
        stacked = np.stack([features[content] for content in contents])
        return torch.from_numpy(stacked).to(self.model.compute.device, torch.float32)


def _encode_references(encoder: ImageEncoder, files: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Recent references are remembered, so a new text or a second model costs no encoding."""

    def encode(keys: list[tuple[str, str]]) -> np.ndarray:
        return encoder.encode(np.stack([encoder.read(files[content]) for _, content in keys]))

    features = _recent_references.get([(encoder.fingerprint, content) for content in files], encode)
    return dict(zip(files, features, strict=True))
