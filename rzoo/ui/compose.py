"""The Compose tab: a reference image and a change in words, ranked without and with a method."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import Context

from indexing.errors import InputError
from indexing.search import parse_filters
from rzoo.ui import cards
from rzoo.ui.compose_api import add_search_endpoint
from rzoo.ui.compose_search import Answer, ComposeSearch, filter_choices
from rzoo.ui.errors import shows_errors
from rzoo.ui.keds_panel import lookups_html
from rzoo.ui.live_gallery import NotReady
from rzoo.ui.media import thumbnail
from rzoo.ui.offer import Offer
from rzoo.ui.uploads import displayable, upload_folder, without_upload_folder
from zoo.registry import DEFAULT_IMAGE_MODEL

RESULTS = 12
PAIRS = {"With and without SPN": DEFAULT_IMAGE_MODEL, "With and without KEDs": "keds.siglip2"}
HINT = "Add a picture, type some words, or both; or try an example."
# Gradio's own preprocessing damages some images and fails on others before a handler can name the cause.
_EVENT: dict[str, Any] = {
    "api_visibility": "private",
    "preprocess": False,
    "show_progress": "hidden",
    "concurrency_id": "compose",
    "concurrency_limit": 2,
    "trigger_mode": "always_last",
}
_TICK: dict[str, Any] = _EVENT | {"trigger_mode": "once"}
Values = dict[Any, Any]  # by component


def add_tab(offer: Offer) -> None:
    with gr.Tab("Compose", id="compose") as tab:
        page = ComposeTab(offer)
        add_search_endpoint(page.search)
    page.connect(tab)
    threading.Thread(target=page.warm_up, daemon=True).start()


class ComposeTab:
    def __init__(self, offer: Offer) -> None:
        self.offer, self.search = offer, ComposeSearch(offer)
        with gr.Row(elem_id="compose"):
            with gr.Column(scale=1, min_width=280):
                self._lay_out_query()
            with gr.Column(scale=3, min_width=300):
                self._lay_out_results()
        self.timer = gr.Timer(2, active=False)

    def _lay_out_query(self) -> None:
        self.image = gr.Image(
            label="Reference image", type="filepath", image_mode=None, height=210, buttons=[], elem_id="reference"
        )
        self.text = gr.Textbox(label="What should change?", placeholder="make it blue", max_lines=1, elem_id="change")
        self.button = gr.Button("Search", variant="primary", elem_id="search")
        self.examples = gr.HTML(js_on_load=cards.PICK_ON_CLICK, elem_id="examples")
        names = list(self.search.galleries)
        self.gallery = gr.Dropdown(names, value=names[0], label="Gallery", filterable=False, elem_id="gallery")
        self.filters = gr.Dropdown([], multiselect=True, label="Only show", visible="hidden", elem_id="filters")

    def _lay_out_results(self) -> None:
        single = self.offer.settings.single_column
        self.pair = gr.Radio(list(PAIRS), value=next(iter(PAIRS)), container=False, visible=not single, elem_id="pair")
        self.status = gr.HTML(cards.status_html("Loading the model…"), elem_id="status")
        self.pickers, self.columns = [], []
        with gr.Row(elem_id="columns"):
            for side, name in self._opening_models().items():
                with gr.Column(min_width=120, elem_id=side):
                    picker = gr.Dropdown(
                        self._model_choices(),
                        value=name,
                        label=self._label(name),
                        filterable=False,
                        visible=not single or "hidden",
                    )
                    self.pickers.append(picker)
                    self.columns.append(gr.HTML(js_on_load=cards.PICK_ON_CLICK))
        self.mix = gr.Slider(
            0, 1, step=0.05, label="KEDs: image stream (0) to text stream (1)", visible="hidden", elem_id="mix"
        )
        self.lookups = gr.HTML(elem_id="lookups")
        self.credit = gr.Markdown(elem_id="credit")

    def _opening_models(self) -> dict[str, str]:
        """The host's own checkpoint if there is one, beside its baseline."""
        added, right = self.search.added_models, self.search.default_model
        if self.offer.settings.single_column:
            return {"right": right}
        baseline = self.offer.records[right].baseline
        return {
            "left": added[-2] if added[1:] else baseline if baseline in self.offer.records else "sum.siglip2",
            "right": right,
        }

    def _model_choices(self) -> list[tuple[str, str]]:
        records = [self.offer.records[name] for name in self.offer.names("images")]
        return [(record.name + " (download)" * (record.shelf == "authors"), record.name) for record in records]

    def _label(self, name: str) -> str:
        for title, method in PAIRS.items():
            if method in self.offer.records and name in (method, self.offer.records[method].baseline):
                return f"{'With' if name == method else 'Without'} {title.split()[-1]}"
        return "Model"

    def connect(self, tab: gr.Tab) -> None:
        inputs: set[Any] = {self.gallery, self.image, self.text, self.filters, self.mix, *self.pickers}
        outputs = [self.image, self.text, self.examples, self.filters, self.status, self.mix, self.lookups]
        outputs += [self.credit, self.timer, *self.pickers, *self.columns]
        assert Context.root_block
        searches = [self.button.click, self.text.submit, self.image.clear, self.filters.input, self.mix.release]
        gr.on(searches, self.show, inputs, outputs, **_EVENT)
        gr.on([Context.root_block.load, self.gallery.change], self.open_gallery, inputs, outputs, **_EVENT)
        gr.on([picker.input for picker in self.pickers], self.change_models, inputs, outputs, **_EVENT)
        gr.on([html.click for html in (self.examples, *self.columns)], self.pick, inputs, outputs, **_EVENT)
        self.image.input(self.upload, inputs, outputs, **_EVENT)
        self.pair.input(self.change_pair, inputs | {self.pair}, outputs, **_EVENT)
        self.timer.tick(self.follow_indexing, inputs, outputs, **_TICK)
        tab.select(
            lambda: {box: gr.update(choices=self._model_choices()) for box in self.pickers},
            None,
            self.pickers,
            **_EVENT,
        )

    def warm_up(self) -> None:
        """Load the runtimes while the server starts, so that the first visitor does not wait for them."""
        with suppress(InputError):  # the page names the cause
            for picker in self.pickers:
                self.offer.model(picker.value).warm_up()
            self.search.answer(self.gallery.value, None, "a picture", [picker.value for picker in self.pickers], 1)

    def open_gallery(self, values: Values) -> Values:
        """Show the gallery's first example, unless the visitor has a query of their own."""
        values[self.filters] = []
        updates: Values = {}
        with suppress(InputError):  # `show` names the cause
            gallery = self.search.live(values[self.gallery]).gallery()
            is_own = (image := self._image(values)) and image.is_relative_to(upload_folder())
            if gallery.examples and not is_own:
                example = gallery.examples[0]
                updates = self._set_query(values, thumbnail(gallery, gallery.row(example.item)), example.text)
        return updates | self._gallery_details(values) | self.show(values)

    def _gallery_details(self, values: Values) -> Values:
        try:
            gallery = self.search.live(values[self.gallery]).gallery()
        except InputError:
            return {self.examples: "", self.credit: "", self.filters: gr.update(value=[], visible="hidden")}
        choices = filter_choices(gallery)
        lifetime = f"Uploads are deleted after {self.offer.settings.upload_minutes:g} minutes."
        return {
            self.examples: cards.examples_html(gallery),
            self.credit: f"{gallery.credit} {lifetime}",
            self.filters: gr.update(choices=choices, value=values[self.filters], visible=bool(choices) or "hidden"),
        }

    def follow_indexing(self, values: Values) -> Values:
        if not self._image(values) and not values[self.text]:
            return self.open_gallery(values)
        return self._gallery_details(values) | self.show(values)

    @shows_errors
    def pick(self, values: Values, event: gr.EventData) -> Values:
        gallery = self.search.live(values[self.gallery]).gallery()
        if not (rows := gallery.rows_with(event.content)):
            raise InputError("That picture is not in the chosen gallery")
        return self._set_query(values, thumbnail(gallery, rows[0]), event.text) | self.show(values)

    def upload(self, values: Values) -> Values:
        with suppress(InputError):  # `show` names the cause
            if (image := self._image(values)) and (preview := displayable(image)) != image:
                return {self.image: preview} | self.show(values)
        return self.show(values)

    def change_pair(self, values: Values) -> Values:
        method = PAIRS[values[self.pair]]
        values.update(zip(self.pickers, (self.offer.records[method].baseline, method), strict=False))
        return self.change_models(values)

    def change_models(self, values: Values) -> Values:
        updates: Values = {self.mix: gr.update(visible="hidden")}
        for picker in self.pickers:
            updates[picker] = gr.update(value=values[picker], label=self._label(values[picker]))
            with suppress(InputError):  # `show` names the cause
                if (mix := getattr(self.offer.model(values[picker]), "default_mix", None)) is not None:
                    values[self.mix], updates[self.mix] = mix, gr.update(value=mix, visible=True)
        return updates | self.show(values)

    def _set_query(self, values: Values, image: Path, text: str) -> Values:
        values.update({self.image: {"path": str(image)}, self.text: text})
        return {self.image: str(image), self.text: text}

    def _image(self, values: Values) -> Path | None:
        return Path(values[self.image]["path"]) if values[self.image] else None

    def show(self, values: Values) -> Values:
        image, text = self._image(values), str(values[self.text] or "")
        try:
            live = self.search.live(values[self.gallery])
            models = [values[picker] for picker in self.pickers]
            if not image and not text.strip():
                complete = live.retriever(self.offer.model(models[-1]))[1]
                return self._message(cards.status_html(HINT, (), None if complete else live.progress), not complete)
            where = parse_filters(values[self.filters] or ())
            answer = self.search.answer(live.name, image, text, models, RESULTS, where, values[self.mix])
            return self._results(answer, None if answer.complete else live.progress)
        except NotReady:
            return self._message(cards.status_html("", (), live.progress), working=True)
        except InputError as error:
            return self._message(cards.status_html("", [without_upload_folder(str(error))]), working=False)

    def _message(self, status: str, working: bool) -> Values:
        emptied = dict.fromkeys([*self.columns, self.lookups], "")
        return emptied | {self.status: status, self.timer: gr.Timer(active=working)}

    def _results(self, answer: Answer, progress: tuple[str, int, int] | None) -> Values:
        searched = len(answer.retrievers[-1].gallery)
        summary = f"Searched {searched:,} pictures in {answer.seconds * 1000:.0f} ms. Click one to carry on from it."
        has_image = answer.query.image or answer.query.item
        lookups = [
            lookups_html(retriever.model, retriever.reference_features(answer.query))
            for retriever in answer.retrievers
            if has_image and hasattr(retriever.model, "default_mix")
        ]
        updates = self._message(cards.status_html(summary, answer.notices, progress), progress is not None)
        others = answer.rankings[::-1] if len(answer.rankings) > 1 else [None]
        for column, hits, other in zip(self.columns, answer.rankings, others, strict=True):
            updates[column] = cards.ranking_html(
                answer.gallery, hits, other, is_baseline=column is not self.columns[-1]
            )
        return updates | {self.lookups: "".join(lookups[-1:])}
