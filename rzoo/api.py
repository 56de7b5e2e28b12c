"""The short ways in. `Retriever` and `RoomRetriever` do the same for many queries."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

import zoo.model
from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.search import Filters
from zoo.composed import ComposedModel
from zoo.model import ZooModel
from zoo.records import ModelRecord
from zoo.registry import DEFAULT_IMAGE_MODEL, records
from zoo.retriever import Hit, Query, Retriever

if TYPE_CHECKING:
    from indexing.rooms.gallery import RoomGallery
    from zoo.rooms.retriever import RoomHit, RoomRetriever


def list_models() -> list[ModelRecord]:
    return list(records().values())


def load_model(model: str | Path = DEFAULT_IMAGE_MODEL, device: str | None = None, exact: bool = False) -> ZooModel:
    """Load a zoo name, a checkpoint's path or hf://OWNER/NAME[@revision]. `exact` runs it in fp32 PyTorch."""
    return zoo.model.load_model(model, device, exact)


def search(
    model: ZooModel,
    gallery: Gallery,
    image: str | Path | Image.Image | None = None,
    text: str = "",
    k: int = 10,
    where: Filters | None = None,
    **options: Any,
) -> list[Hit]:
    """The k best images for a reference image, a text or both. The gallery is indexed on first use."""
    if not isinstance(model, ComposedModel) or not isinstance(gallery, Gallery):
        raise InputError("search takes an image model from load_model and a gallery from open_gallery")
    reference = Path(image).expanduser() if isinstance(image, str) else image
    return Retriever(model, gallery).search([Query(reference, text)], k, where, **options)[0]


def search_rooms(
    model: ZooModel, rooms: "RoomGallery", text: str, answers: Sequence[str] = (), k: int = 10
) -> "list[RoomHit]":
    """The k best rooms for a description and further free descriptions."""
    from zoo.rooms.dialogue import Dialogue

    dialogue = Dialogue(text)
    for answer in answers:
        dialogue = dialogue.reply(answer, None)
    return _room_retriever(model, rooms).rank(dialogue, k)


@lru_cache(maxsize=4)
def _room_retriever(model: ZooModel, rooms: "RoomGallery") -> "RoomRetriever":
    from zoo.rooms.model import as_room_model
    from zoo.rooms.retriever import RoomRetriever

    if not isinstance(model, ZooModel):
        raise InputError("search_rooms takes a room model from load_model, such as relations.objects")
    return RoomRetriever(as_room_model(model), rooms)


def train(recipe: str, **settings: Any) -> Path:
    """Run a recipe with any of its settings overridden. Gives the checkpoint's folder, which `load_model` takes."""
    from training.recipe import configure

    chosen, configured = configure(recipe, settings)
    chosen.run(configured)
    assert configured.out
    return configured.out
