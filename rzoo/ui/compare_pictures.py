"""The small pictures that the Compare tab's page asks for, as data URLs."""

import base64
import io
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from indexing.errors import InputError
from rzoo.ui.compare_cases import MAX_PICTURES_A_CASE
from rzoo.ui.compare_desk import Desk

_SIDE = 192  # twice a tile's
_KEPT = 4096


def picture_server(desk: Desk) -> Callable[[Any], dict[str, str]]:
    @lru_cache(_KEPT)
    def data_url(benchmark: str, item: str) -> str:
        """Encoded afresh from pixels, without metadata. Empty for an item without a readable file."""
        if (picture := desk.offered(benchmark).benchmark.picture(item, _SIDE)) is None:
            return ""
        picture.info.clear()
        picture.save(encoded := io.BytesIO(), "JPEG", quality=85)
        return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"

    def pictures(asked: Any) -> dict[str, str]:
        try:
            benchmark, items = asked["benchmark"], asked["items"][:MAX_PICTURES_A_CASE]
            known = desk.offered(benchmark).benchmark.dataset.positions
            return {item: data_url(benchmark, item) if item in known else "" for item in items}
        except (InputError, KeyError, TypeError):  # not a request that the page makes
            return {}

    return pictures
