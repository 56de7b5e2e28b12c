"""What the Compose tab and its endpoint do with a query, apart from showing it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.search import Filters
from indexing.sources import gallery_name
from rzoo.ui.live_gallery import LiveGallery
from rzoo.ui.media import shown_item
from rzoo.ui.offer import Offer
from zoo.registry import DEFAULT_IMAGE_MODEL
from zoo.retriever import Hit, Query, Retriever

_MAX_FILTER_VALUES = 500
_NOT_FILTERS = ("title", "link", "group")


@dataclass
class Answer:
    gallery: Gallery
    query: Query
    retrievers: list[Retriever] = field(default_factory=list)
    rankings: list[list[Hit]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    complete: bool = True  # false while the gallery is being indexed
    seconds: float = 0.0


class ComposeSearch:
    def __init__(self, offer: Offer) -> None:
        self.offer = offer
        self.added_models = [name for name in offer.added if name in offer.names("images")]
        self.default_model = self.added_models[-1] if self.added_models else DEFAULT_IMAGE_MODEL
        self.galleries: dict[str, LiveGallery] = {}
        for source in offer.settings.galleries:
            name = gallery_name(source)
            name += f" ({len(self.galleries) + 1})" if name in self.galleries else ""
            self.galleries[name] = LiveGallery(name, source)

    def live(self, name: str) -> LiveGallery:
        if name not in self.galleries:
            raise InputError(f"this demo has no gallery {name!r}")
        return self.galleries[name]

    def answer(
        self,
        gallery: str,
        image: Path | None,
        text: str,
        models: Sequence[str],
        k: int,
        where: Filters | None = None,
        mix: float | None = None,
    ) -> Answer:
        live = self.live(gallery)
        if image and not image.exists():
            raise InputError("The uploaded image has expired: upload it again")
        item = shown_item(live.gallery(), image) if image else None
        answer = Answer(live.gallery(), Query(None if item else image, text, item))
        for name in models:
            if name not in self.offer.names("images"):
                raise InputError(f"this demo has no image model {name!r}")
            retriever, complete = live.retriever(self.offer.model(name))
            started = time.perf_counter()
            kept = retriever.readable_part(text)
            if len(kept) < len(" ".join(text.split())):
                cut = f"The text is too long for the model and was cut after “…{kept[-40:]}”."
                answer.notices += [cut] if cut not in answer.notices else []
            options = {"mix": mix} if mix is not None and hasattr(retriever.model, "default_mix") else {}
            answer.rankings += retriever.search([replace(answer.query, text=kept)], k, where, **options)
            answer.retrievers.append(retriever)
            answer.complete &= complete
            answer.seconds += time.perf_counter() - started
        return answer


def filter_choices(gallery: Gallery) -> list[tuple[str, str]]:
    """(label, "column=value") for the columns with few enough values to pick from."""
    choices = []
    for name, cells in gallery.columns.items():
        values = sorted(set(cells) - {""})
        if name not in _NOT_FILTERS and 1 < len(values) <= min(_MAX_FILTER_VALUES, len(gallery) - 1):
            choices += [(f"{name}: {value}", f"{name}={value}") for value in values]
    return choices
