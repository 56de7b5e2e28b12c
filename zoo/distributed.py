"""Indexing split over the processes of `accelerate launch`, on one machine or several."""

from contextlib import suppress
from datetime import timedelta

from accelerate import PartialState
from accelerate.utils import gather_object

from indexing.errors import InputError
from indexing.gallery import Gallery
from indexing.index import build_index
from indexing.store import VectorStore
from zoo.compute import Compute
from zoo.records import ModelRecord
from zoo.retriever import load_image_model

_ITEMS_PER_EXCHANGE = 2048
_LONGEST_WAIT = timedelta(hours=24)  # a process whose share was cached waits for the others' whole work


def index_gallery_together(gallery: Gallery, record: ModelRecord, device: str | None) -> int | None:
    """Each process encodes its share. Then every machine's store receives the rest, so no disk need be shared.

    Gives the number of items indexed, in the main process only.
    """
    state = PartialState(cpu=Compute.choose(device).device == "cpu", timeout=_LONGEST_WAIT)
    encoder = load_image_model(record, str(state.device).replace("cpu:0", "cpu")).gallery_encoder
    store, processes = VectorStore(encoder.fingerprint), state.num_processes
    mine = None
    with suppress(InputError):  # a share may hold no readable file; any other fault recurs below
        mine = build_index(gallery.select(range(state.process_index, len(gallery), processes)), encoder)
    for start in range(0, len(gallery) // processes + 1, _ITEMS_PER_EXCHANGE):
        block = slice(start, start + _ITEMS_PER_EXCHANGE)
        for keys, features in gather_object([(mine.gallery.digests[block], mine.features[block])] if mine else []):
            if state.is_local_main_process and not store.has(keys).all():
                store.put(keys, features)
    is_main = state.is_main_process
    state.wait_for_everyone()
    state.destroy_process_group()
    return len(build_index(gallery, encoder).gallery) if is_main else None
