"""The picture that stands for a room in a ranking."""

import io
from pathlib import Path

from indexing.assets import ASSETS
from indexing.digests import digest_of
from indexing.rooms.drawing import VERSION
from indexing.rooms.identity import room_digest
from indexing.rooms.room import Room

SHIPPED_CARDS = ASSETS / "galleries" / "rooms" / "cards"
CARD_SIZE = (450, 360)
_FROM = (0.85, 1.0, 0.95)  # the corner from which generated rooms are furnished to be seen


def card_name(room: Room) -> str:
    return f"{digest_of(room_digest(room), VERSION)[:20]}.webp"


def room_card(room: Room, shipped: Path = SHIPPED_CARDS) -> bytes:
    """A WebP cutaway on a clear ground. Those of the built-in rooms are drawn already."""
    if (ready := shipped / card_name(room)).exists():
        return ready.read_bytes()
    import numpy as np

    from indexing.rooms.drawing.scene import open_scene

    file = io.BytesIO()
    open_scene(room).cutaway(np.array(_FROM), *CARD_SIZE).save(file, "WEBP", quality=78, alpha_quality=60, method=3)
    return file.getvalue()
