"""The /rooms and /room_3d endpoints, for gradio_client and plain HTTP. Neither remembers anything between calls."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.data_classes import FileData
from gradio.processing_utils import save_bytes_to_cache
from pydantic import validate_call

from indexing.errors import InputError
from indexing.rooms.room import Room
from rzoo.ui.compare_notices import collected_notices
from rzoo.ui.compose_api import MAX_MODELS, MAX_RESULTS
from rzoo.ui.errors import shows_errors
from rzoo.ui.rooms_html import private_card_url
from rzoo.ui.rooms_search import BEST_AT_MATCHING, RoomSearch
from rzoo.ui.rooms_uploads import own_room, scan_files
from rzoo.ui.uploads import upload_folder
from zoo.rooms.dialogue import Dialogue
from zoo.rooms.retriever import default_room_model


def glb_file(room: Room, highlighted: Collection[int]) -> str:
    """Kept among the uploads: its address cannot be guessed, and it is deleted with them."""
    from indexing.rooms.drawing.glb import room_glb

    path = save_bytes_to_cache(room_glb(room, highlighted), "room.glb", str(upload_folder()))
    if room.private and room.scan:  # it expires with the scan that it shows
        os.utime(path, (uploaded := room.scan.stat().st_mtime, uploaded))
    return path


def add_room_endpoints(search: RoomSearch) -> None:
    default_gallery = next(iter(search.galleries))

    def rooms(
        text: str,
        answers: list[str] | None = None,
        models: list[str] | None = None,
        gallery: str = default_gallery,
        k: int = 10,
        scans: list[FileData] | None = None,
        replies: list[str] | None = None,
    ) -> dict[str, Any]:
        """Rank a gallery's rooms for a description, and get the next question.

        Args:
            text: A description of the room.
            answers: Further free descriptions, with no question attached.
            models: Up to four room models from the zoo. The default is the best one for these rooms.
            gallery: One of the room galleries that the host offers.
            k: Results per model, at most 200.
            scans: Your own scans, each uploaded with `handle_file(path)`, to rank among the rooms in this call alone.
            replies: Your replies so far to the last model's questions, in order.
        Returns:
            `results` maps each model to its rooms, best first. `question` is the last model's next one, or null.
            `complete` is false while the gallery is being indexed. `notices` names any texture that was missing.
        """
        names = models or ["ideal.views" if scans else default_room_model(search.gallery(gallery))]
        if k > MAX_RESULTS or len(names) > MAX_MODELS:
            raise InputError(f"the limits are {MAX_RESULTS} results and {MAX_MODELS} models a call")
        dialogue = Dialogue.of(text, answers or ())
        for name in names:
            search.retriever(gallery, name)
        complete = search.progress(gallery, names) is None
        if scans and (blind := [name for name in names if not search.sees_scans(name)]):
            raise InputError(f"{blind[0]} needs labelled objects; for scans use views.siglip2 or ideal.views")
        own: list[Room] = []
        with collected_notices() as notices:
            for scan in scan_files([Path(upload.path) for upload in scans or ()]):
                own.append(own_room(scan, own))
                private_card_url(own[-1])  # an unreadable scan is refused here, with its cause
        for reply in replies or ():
            dialogue = dialogue.reply(reply, search.ask(gallery, names[-1:], own, dialogue))
        results = {
            name: [
                {"id": hit.id, "score": hit.score, "matched": list(hit.matched), "labels": list(hit.matched_labels)}
                for hit in search.retriever(gallery, name, own).rank(dialogue, k)
            ]
            for name in names
        }
        question = search.ask(gallery, names[-1:], own, dialogue)
        asked = question and {"text": question.text, "reason": question.reason}
        return {"results": results, "question": asked, "complete": complete, "notices": notices}

    def room_3d(room: str, highlight: str = "", gallery: str = default_gallery) -> FileData:
        """A room of a gallery as a GLB file.

        Args:
            room: The room's id.
            highlight: A description; the objects that match it are outlined.
            gallery: One of the room galleries that the host offers.
        """
        found = search.room(gallery, room)
        matched = search.matched(gallery, BEST_AT_MATCHING, found, Dialogue(highlight)) if highlight.strip() else ()
        return FileData(path=glb_file(found, matched), orig_name="room.glb")

    for endpoint in (rooms, room_3d):  # a queue of their own, so that a call with scans holds up no visitor's turn
        gr.api(
            shows_errors(validate_call(endpoint)),
            api_name=endpoint.__name__,
            concurrency_id="room endpoints",
            concurrency_limit=2,
        )
