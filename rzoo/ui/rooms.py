"""The Rooms tab: describe a room, answer questions, and watch two models narrow the gallery down."""

import random
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import Context

from indexing.errors import InputError
from indexing.rooms.gallery import BUILT_IN
from indexing.rooms.room import Room
from indexing.rooms.scans.formats import FORMAT_NAMES
from rzoo.ui import rooms_html as html
from rzoo.ui.cards import status_html
from rzoo.ui.compare_notices import collected_notices
from rzoo.ui.errors import shows_errors
from rzoo.ui.offer import Offer
from rzoo.ui.rooms_api import add_room_endpoints, glb_file
from rzoo.ui.rooms_search import RoomSearch
from rzoo.ui.rooms_uploads import OWN_PREFIX, own_room, scan_files, unexpired
from rzoo.ui.uploads import without_upload_folder
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.retriever import default_room_model

RESULTS = 6
FOR_LABELS, FOR_SCANS = ("roma.objects", "ideal.objects"), ("views.siglip2", "ideal.views")
PAIRS = {
    "With and without IDeal": FOR_LABELS,
    "IDeal against relations": ("ideal.objects", "relations.objects"),
    "From pictures alone": FOR_SCANS,
}
_ROLES = {"roma": "Without IDeal", "views": "Without IDeal", "ideal": "With IDeal", "ideal-views": "With IDeal"}
_ROLES |= {"relations": "Objects and relations", "bm25": "Words and labels"}
_EVENT: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "concurrency_id": "rooms",
    "concurrency_limit": 2,
}
_SLOW_EVENT = _EVENT | {"concurrency_id": "room files", "concurrency_limit": 1}  # holds up nobody's turn
Values = dict[Any, Any]  # by component


@dataclass(frozen=True)
class Visit:
    dialogue: Dialogue | None = None
    question: Question | None = None  # on the page, awaiting its answer
    wanted: str | None = None  # the room that the visitor was shown, and is trying to find


def add_tab(offer: Offer) -> None:
    with gr.Tab("Rooms", id="rooms") as tab:
        page = RoomsTab(offer)
        add_room_endpoints(page.search)
    page.connect(tab)


class RoomsTab:
    """No model is loaded until somebody opens the tab."""

    def __init__(self, offer: Offer) -> None:
        self.offer, self.search = offer, RoomSearch(offer)
        lifetime = f"{offer.settings.upload_minutes:g} minutes"
        self.about_scans = f"Scans in {FORMAT_NAMES} rank for you alone, and are deleted after {lifetime}."
        self.visit, self.own, self.viewed = gr.State(Visit()), gr.State(()), gr.State()
        with gr.Row(elem_id="rooms"):
            with gr.Column(scale=2, min_width=300, elem_id="room-talk"):
                self._lay_out_chat()
            with gr.Column(scale=5, min_width=300):
                self._lay_out_rankings()
        # The style sheet shows it while it has a caption. A Model3D that appears together with its file stays blank.
        with gr.Column(elem_id="room-overlay"), gr.Column(elem_id="room-dialog"):
            self.close = gr.Button("Close", size="sm", elem_id="room-close")
            self.caption = gr.HTML(elem_id="room-caption")
            self.viewer = gr.Model3D(
                show_label=False, interactive=False, camera_position=(-50, 56, None), elem_id="room-viewer"
            )
        self.timer = gr.Timer(1.5, active=False)

    def _lay_out_chat(self) -> None:
        self.wanted = gr.HTML(js_on_load=html.ON_CLICK, elem_id="room-wanted")
        self.chat = gr.HTML(html.chat_html(None, None, ()), js_on_load=html.ON_CLICK, elem_id="room-chat")
        self.text = gr.Textbox(
            label="Your description or answer",
            placeholder="Describe it, or answer",
            container=False,
            max_lines=1,
            submit_btn="Send",
            elem_id="room-text",
        )
        with gr.Row(elem_id="room-buttons"):
            self.undo = gr.Button("Undo", size="md", min_width=60, interactive=False)
            self.restart = gr.Button("Start over", size="md", min_width=90, interactive=False)
            self.play = gr.Button("Show me a room", size="md", min_width=140, variant="primary")
        with gr.Row(elem_id="room-sources"):
            self.upload = gr.UploadButton("Add your own scans", file_count="multiple", size="md", min_width=150)
            self.remove = gr.Button("Remove them", size="md", min_width=110, visible=False)
        self.scan_notes = gr.HTML(status_html(self.about_scans), js_on_load=html.CLOSE_VIEWER, elem_id="room-notes")
        names = list(self.search.galleries)
        self.gallery = gr.Dropdown(
            names, value=names[0], label="Gallery", filterable=False, visible=len(names) > 1, elem_id="room-gallery"
        )

    def _lay_out_rankings(self) -> None:
        single, models = self.offer.settings.single_column, self._opening_models(self.gallery.value)
        self.pair = gr.Radio(
            list(PAIRS), value=_pair_name(models), container=False, visible=not single, elem_id="room-pair"
        )
        self.pickers, self.columns = [], []
        with gr.Row(elem_id="room-columns"):
            for side, name in list(zip(("left", "right"), models, strict=True))[single:]:
                with gr.Column(min_width=120, elem_id=f"room-{side}"):
                    choices, label = self.search.models, self._role(name)
                    self.pickers.append(gr.Dropdown(choices, value=name, label=label, filterable=False))
                    self.columns.append(gr.HTML(js_on_load=html.ON_CLICK))
        self.status = gr.HTML(elem_id="room-status")

    def _opening_models(self, gallery: str) -> tuple[str, str]:
        """The host's own checkpoint if there is one that can rank these rooms, beside its baseline."""
        scans = self.search.sees_scans(default_room_model(self.search.gallery(gallery)))
        usual = FOR_SCANS if scans else FOR_LABELS
        able = [
            name for name in self.offer.added if name in (self.offer.names("views") if scans else self.search.models)
        ]
        if not able:
            return usual
        baseline = self.offer.records[able[-1]].baseline
        return able[-2] if able[1:] else baseline if baseline in self.search.models else usual[0], able[-1]

    def _role(self, name: str) -> str:
        return _ROLES.get(self.offer.records[name].architecture, "Model")

    def connect(self, tab: gr.Tab) -> None:
        inputs: set[Any] = {self.visit, self.own, self.gallery, *self.pickers}
        outputs = [self.visit, self.wanted, self.chat, self.text, self.undo, self.restart, self.pair, self.status]
        outputs += [self.timer, *self.pickers, *self.columns]

        def on(triggers: list[Any], handler: Any, *more_inputs: Any, **options: Any) -> Any:
            return gr.on(triggers, shows_errors(handler), inputs | set(more_inputs), outputs, **_EVENT | options)

        assert Context.root_block
        on([tab.select, *[Context.root_block.load] * (self.offer.settings.tab == "rooms")], self.open_tab)
        on([self.text.submit], self.send, self.text)
        on([self.chat.click], self.choose_words)
        on([self.undo.click], self.take_back)
        on([self.restart.click], self.start_over)
        on([self.play.click], self.show_a_room)
        on([self.pair.input], self.change_pair, self.pair, trigger_mode="always_last")
        on([picker.input for picker in self.pickers], self.change_models, trigger_mode="always_last")
        on([self.gallery.change], self.change_gallery, trigger_mode="always_last")
        on([self.timer.tick], self.follow_indexing)

        scan_outputs = [self.own, self.scan_notes, self.remove]
        reading = self.upload.upload(
            lambda: status_html("", (), ("Reading your scans", 0, 0)), None, self.scan_notes, **_EVENT
        )
        added = reading.then(self.add_scans, inputs | {self.upload}, scan_outputs, **_SLOW_EVENT)
        removed = self.remove.click(lambda: self._scans((), []), None, scan_outputs, **_EVENT)
        for change in (added, removed):
            change.then(shows_errors(self.include_scans), inputs, outputs, **_EVENT)

        viewer = [self.viewed, self.caption, self.viewer]
        for cards, picker in zip([*self.columns, self.wanted], [*self.pickers, self.pickers[-1]], strict=True):
            opened = cards.click(self._look_closer(picker), inputs, viewer, **_EVENT)
            opened.success(shows_errors(_viewed_file), self.viewed, self.viewer, **_EVENT | {"concurrency_id": "3D"})
        self.close.click(lambda: (None, "", None), None, viewer, **_EVENT)

    def open_tab(self, values: Values) -> Values:
        choices = {picker: gr.update(choices=self.search.models) for picker in self.pickers}  # the Zoo tab may add some
        return choices | self._show(values, values[self.visit])

    def send(self, values: Values) -> Values:
        return self._say(values, values[self.text]) | {self.text: ""}

    def choose_words(self, values: Values, event: gr.EventData) -> Values:
        return self._say(values, str(event.say))

    def _say(self, values: Values, words: str) -> Values:
        visit = values[self.visit]
        if not (words := words.strip()):
            raise InputError("Type a description or an answer first")
        dialogue = visit.dialogue.reply(words, visit.question) if visit.dialogue else Dialogue(words)
        return self._show(values, replace(visit, dialogue=dialogue, question=None))

    def take_back(self, values: Values) -> Values:
        """The words go back into the box, to be corrected."""
        visit = values[self.visit]
        if visit.dialogue and visit.dialogue.turns:
            last = visit.dialogue.turns[-1]
            return self._show(values, Visit(visit.dialogue.undo(), last.question, visit.wanted)) | {
                self.text: last.answer
            }
        return self._show(values, Visit(wanted=visit.wanted)) | {
            self.text: visit.dialogue.text if visit.dialogue else ""
        }

    def start_over(self, values: Values) -> Values:
        return self._show(values, Visit()) | {self.text: ""}

    def show_a_room(self, values: Values) -> Values:
        ids = self.search.gallery(values[self.gallery]).ids
        others = [room_id for room_id in ids if room_id != values[self.visit].wanted]
        return self._show(values, Visit(wanted=random.choice(others or ids))) | {self.text: ""}

    def change_pair(self, values: Values) -> Values:
        return self._pick(values, PAIRS[values[self.pair]])

    def change_models(self, values: Values) -> Values:
        return self._pick(values, self._models(values))

    def change_gallery(self, values: Values) -> Values:
        values[self.visit] = replace(values[self.visit], wanted=None)
        return self._pick(values, FOR_SCANS if values[self.own] else self._opening_models(values[self.gallery]))

    def include_scans(self, values: Values) -> Values:
        blind = values[self.own] and not all(map(self.search.sees_scans, self._models(values)))
        return self._pick(values, FOR_SCANS if blind else self._models(values))

    def follow_indexing(self, values: Values) -> Values:
        """It leaves the chat alone, since the visitor may be adding to it at this moment."""
        updates = self._show(values, values[self.visit])
        wanted = [self.status, self.timer, *(self.columns if values[self.visit].dialogue else ())]
        return {component: updates[component] for component in wanted}

    def _models(self, values: Values) -> tuple[str, ...]:
        return tuple(values[picker] for picker in self.pickers)

    def _pick(self, values: Values, models: tuple[str, ...]) -> Values:
        """The new models rank the same dialogue, and choose the next question afresh."""
        values.update(zip(self.pickers[::-1], models[::-1], strict=False))
        updates: Values = {
            picker: gr.update(value=values[picker], label=self._role(values[picker])) for picker in self.pickers
        }
        return (
            updates | {self.pair: _pair_name(models)} | self._show(values, replace(values[self.visit], question=None))
        )

    def add_scans(self, values: Values) -> Values:
        own = list(unexpired(values[self.own]))
        with collected_notices() as notices:
            try:
                for scan in scan_files([Path(upload) for upload in values[self.upload] or ()]):
                    try:
                        html.private_card_url(room := own_room(scan, own))
                        own.append(room)
                    except InputError as error:
                        notices.append(f"Skipped {error}")
                self.search.retriever(values[self.gallery], FOR_SCANS[-1], own)
            except InputError as error:
                notices.append(str(error))
        return self._scans(tuple(own), notices)

    def _scans(self, own: tuple[Room, ...], notices: list[str]) -> Values:
        said = [without_upload_folder(message).replace(OWN_PREFIX, "") for message in notices]
        return {
            self.own: own,
            self.scan_notes: status_html(self.about_scans, said),
            self.remove: gr.update(visible=bool(own)),
        }

    def _look_closer(self, picker: gr.Dropdown) -> Any:
        @shows_errors
        def look_closer(values: Values, event: gr.EventData) -> Values:
            gallery, dialogue = values[self.gallery], values[self.visit].dialogue
            room = self.search.room(gallery, str(event.room), unexpired(values[self.own]))
            matched = self.search.matched(gallery, values[picker], room, dialogue) if dialogue else ()
            return {self.viewed: (room, matched), self.caption: html.viewer_html(room, matched), self.viewer: None}

        return look_closer

    def _show(self, values: Values, visit: Visit) -> Values:
        gallery, models, own = values[self.gallery], self._models(values), unexpired(values[self.own])
        find = partial(self.search.room, gallery, own=own)
        notices = ["Some of your scans have expired; add them again."] * (len(own) < len(values[self.own]))
        self.search.progress(gallery, models)  # both models load while the visitor reads or types
        if visit.dialogue is None:
            columns = html.browse_html([*own[::-1], *self.search.gallery(gallery).rooms], len(models), RESULTS)
        else:
            try:
                rankings = [self.search.rank(gallery, model, own, visit.dialogue, RESULTS) for model in models]
                visit = replace(visit, question=visit.question or self.search.ask(gallery, models, own, visit.dialogue))
                baselines = [None, *rankings]
                columns = [
                    html.ranking_html(*pair, find, visit.wanted, own) for pair in zip(rankings, baselines, strict=False)
                ]
            except InputError as error:  # such as a model that needs labels, on a gallery of scans
                columns = [html.failure_html(without_upload_folder(str(error)))] * len(models)
        progress = self.search.progress(gallery, models)
        examples = html.EXAMPLES if gallery == BUILT_IN and not visit.wanted else ()
        return dict(zip(self.columns, columns, strict=True)) | {
            self.visit: visit,
            self.wanted: html.wanted_html(find(visit.wanted) if visit.wanted else None),
            self.chat: html.chat_html(visit.dialogue, visit.question, examples),
            self.undo: gr.update(interactive=visit.dialogue is not None),
            self.restart: gr.update(interactive=visit != Visit()),
            self.status: status_html("Click a room to turn it in 3D.", notices, progress),
            self.timer: gr.Timer(active=progress is not None),
        }


def _pair_name(models: tuple[str, ...]) -> str | None:
    return next((name for name, pair in PAIRS.items() if pair == models), None)


def _viewed_file(viewed: tuple[Room, tuple[int, ...]] | None) -> str | None:
    return glb_file(*viewed) if viewed else None
