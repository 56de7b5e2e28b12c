"""The /search endpoint, for gradio_client and plain HTTP."""

from pathlib import Path
from typing import Any

import gradio as gr
from gradio.data_classes import FileData
from pydantic import validate_call

from indexing.errors import InputError
from indexing.search import parse_filters
from rzoo.ui.compose_search import ComposeSearch
from rzoo.ui.errors import shows_errors

MAX_RESULTS = 200
MAX_MODELS = 4


def add_search_endpoint(compose: ComposeSearch) -> None:
    default_gallery = next(iter(compose.galleries))

    def search(
        image: FileData | None = None,
        text: str = "",
        models: list[str] | None = None,
        gallery: str = default_gallery,
        k: int = 10,
        where: list[str] | None = None,
    ) -> dict[str, Any]:
        """Rank a gallery's images for a reference image, a text or both.

        Args:
            image: The reference image, uploaded with `handle_file(path)`.
            text: What to change or, without an image, what to find.
            models: Up to four names from the zoo. The default is the one that the page opens on.
            gallery: One of the galleries that the host offers.
            k: Results per model, at most 200.
            where: Filters on a catalogue's columns, each written COLUMN=VALUE.
        Returns:
            `results` maps each model to its items, best first. `complete` is false while the gallery is being indexed.
        """
        names = models or [compose.default_model]
        if k > MAX_RESULTS or len(names) > MAX_MODELS:
            raise InputError(f"the limits are {MAX_RESULTS} results and {MAX_MODELS} models a call")
        answer = compose.answer(
            gallery, Path(image.path) if image else None, text, names, k, parse_filters(where or ())
        )
        results = {name: [hit.as_json() for hit in hits] for name, hits in zip(names, answer.rankings, strict=True)}
        return {"results": results, "complete": answer.complete, "notices": answer.notices}

    gr.api(shows_errors(validate_call(search)), api_name="search", concurrency_id="compose", concurrency_limit=2)
