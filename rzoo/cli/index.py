"""rzoo index"""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from rzoo.cli.options import SOURCE_HELP, DeviceOption, ModelsOption

if TYPE_CHECKING:
    from zoo.records import ModelRecord


def command(
    source: Annotated[str, typer.Argument(help=f"{SOURCE_HELP} Also a gallery of rooms.")],
    model: ModelsOption = None,
    device: DeviceOption = None,
) -> None:
    """Encode what is new in a gallery. Searching does so too, on first use.

    To split the work over several GPUs or machines: accelerate launch -m rzoo.cli index SOURCE
    """
    from zoo.registry import find_record, kind_of

    for name in model or [_default_model(source)]:
        record = find_record(name)
        (_index_images if kind_of(record) == "images" else _index_rooms)(source, record, device)


def _default_model(source: str) -> str:
    from indexing.rooms.gallery import holds_rooms, open_rooms
    from zoo.registry import DEFAULT_IMAGE_MODEL

    if not holds_rooms(source):
        return DEFAULT_IMAGE_MODEL
    from zoo.rooms.retriever import default_room_model

    return default_room_model(open_rooms(source))


def _index_images(source: str, record: "ModelRecord", device: str | None) -> None:
    from indexing.sources import open_gallery

    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        from zoo.distributed import index_gallery_together

        count = index_gallery_together(open_gallery(source), record, device)
    else:
        from zoo.quick_index import index_gallery

        count = index_gallery(open_gallery(source), record, device)
    if count is not None:
        print(f"{count} images indexed for {record.name}")


def _index_rooms(source: str, record: "ModelRecord", device: str | None) -> None:
    from indexing.rooms.gallery import open_rooms
    from zoo.model import load_model
    from zoo.rooms.model import as_room_model
    from zoo.rooms.retriever import RoomRetriever

    rooms = open_rooms(source)
    retriever = RoomRetriever(as_room_model(load_model(record, device)), rooms)
    print(f"{len(retriever.ids)} rooms indexed for {record.name}")
