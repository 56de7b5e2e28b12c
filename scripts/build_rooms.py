"""Rewrite the built-in rooms' cards and vectors, after a change to the generator or to the drawing.

python scripts/build_rooms.py        (about six minutes of one core; it resumes)
"""

from indexing.rooms.drawing.cards import SHIPPED_CARDS, card_name, room_card
from indexing.rooms.gallery import open_rooms
from indexing.rooms.identity import room_digest
from zoo.backbones.backbone import Backbone
from zoo.methods.views import encoding
from zoo.methods.views.shipped import ship


def main() -> None:
    rooms, backbone = open_rooms().rooms, Backbone()
    cards = {SHIPPED_CARDS / card_name(room): room_card(room) for room in rooms}
    SHIPPED_CARDS.mkdir(parents=True, exist_ok=True)
    for path, picture in cards.items():
        path.write_bytes(picture)
    views = zip(map(room_digest, rooms), encoding.view_vectors(rooms, backbone.images), strict=True)
    current = {
        *cards,
        ship(encoding.views_fingerprint(backbone.images), {key: found for key, found in views if found is not None}),
        ship(encoding.things_fingerprint(backbone), encoding.thing_vectors(backbone)),
    }
    for stale in {*SHIPPED_CARDS.iterdir(), *SHIPPED_CARDS.parent.glob("*.npz")} - current:
        stale.unlink()


if __name__ == "__main__":
    main()
