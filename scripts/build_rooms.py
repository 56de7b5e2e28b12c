"""Rewrite the built-in rooms' cards and view vectors: python scripts/build_rooms.py"""

import shutil

from indexing.rooms.drawing.cards import SHIPPED_CARDS, card_name, room_card
from indexing.rooms.gallery import open_rooms
from zoo.backbones.backbone import Backbone
from zoo.methods.views.encoding import ship_vectors


def main() -> None:
    rooms = open_rooms().rooms
    shutil.rmtree(SHIPPED_CARDS, ignore_errors=True)
    SHIPPED_CARDS.mkdir(parents=True)
    for room in rooms:
        (SHIPPED_CARDS / card_name(room)).write_bytes(room_card(room))
    for stale in SHIPPED_CARDS.parent.glob("*.npz"):
        stale.unlink()
    ship_vectors(rooms, Backbone().images)


if __name__ == "__main__":
    main()
