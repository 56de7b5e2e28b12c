"""Retrieval Zoo: see, compare and train retrieval models.

model = rzoo.load_model("combiner-spn.siglip2")
hits = rzoo.search(model, rzoo.open_gallery("photos"), image="dress.jpg", text="in red")
"""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexing.errors import InputError
    from indexing.gallery import Gallery
    from indexing.rooms.gallery import open_rooms
    from indexing.sources import open_gallery
    from rzoo.api import list_models, load_model, search, search_rooms, train
    from zoo.composed import BackboneModel, ComposedModel
    from zoo.datasets import open_dataset
    from zoo.evaluation.api import compare, evaluate
    from zoo.records import Method, ModelRecord
    from zoo.registry import register
    from zoo.retriever import Hit, Query, Retriever
    from zoo.rooms.dialogue import Dialogue
    from zoo.rooms.retriever import RoomHit, RoomRetriever

# Imported on first use: the command line lives in this package too, and must start without PyTorch.
_HOMES = {
    "indexing.errors": ("InputError",),
    "indexing.gallery": ("Gallery",),
    "indexing.rooms.gallery": ("open_rooms",),
    "indexing.sources": ("open_gallery",),
    "rzoo.api": ("list_models", "load_model", "search", "search_rooms", "train"),
    "zoo.composed": ("BackboneModel", "ComposedModel"),
    "zoo.datasets": ("open_dataset",),
    "zoo.evaluation.api": ("compare", "evaluate"),
    "zoo.records": ("Method", "ModelRecord"),
    "zoo.registry": ("register",),
    "zoo.retriever": ("Hit", "Query", "Retriever"),
    "zoo.rooms.dialogue": ("Dialogue",),
    "zoo.rooms.retriever": ("RoomHit", "RoomRetriever"),
}
__all__ = [
    "BackboneModel", "ComposedModel", "Dialogue", "Gallery", "Hit", "InputError", "Method", "ModelRecord", "Query",
    "Retriever", "RoomHit", "RoomRetriever", "compare", "evaluate", "list_models", "load_model", "open_dataset",
    "open_gallery", "open_rooms", "register", "search", "search_rooms", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return pkgutil.resolve_name(f"{module}:{name}")
    raise AttributeError(f"module 'rzoo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
