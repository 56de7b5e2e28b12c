"""The Compare tab: two to four models on a benchmark, query by query."""

from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import Context

from indexing.errors import InputError
from rzoo.ui.cards import status_html
from rzoo.ui.compare_api import add_compare_endpoints
from rzoo.ui.compare_cases import NEXT_ACTION, page_html, page_of, pins_html
from rzoo.ui.compare_controls import MENUS, TYPED, Controls, Values
from rzoo.ui.compare_desk import Desk, Job
from rzoo.ui.compare_export import UNPINNED_CASES, exported_files
from rzoo.ui.compare_notices import collected_notices
from rzoo.ui.compare_offer import offered_benchmarks
from rzoo.ui.compare_pictures import picture_server
from rzoo.ui.compare_scores import nearest_query, plot_html, scores_html
from rzoo.ui.compare_view import View, whole_number
from rzoo.ui.errors import shows_errors
from rzoo.ui.offer import Offer
from rzoo.ui.uploads import without_upload_folder
from zoo.evaluation.comparison import MAX_MODELS, Comparison
from zoo.evaluation.selection import Selection

# The page's values are checked here and not by Gradio, which remembers a visitor's choices only for a while.
_EVENT: dict[str, Any] = {
    "api_visibility": "private",
    "preprocess": False,
    "show_progress": "hidden",
    "concurrency_id": "compare",
    "concurrency_limit": 8,
    "trigger_mode": "always_last",
}
_TICK: dict[str, Any] = _EVENT | {"trigger_mode": "once"}
_ACTION: dict[str, Any] = _EVENT | {"trigger_mode": "multiple"}
_EXPORT: dict[str, Any] = _TICK | {"show_progress": "minimal", "concurrency_id": "export", "concurrency_limit": 1}
_PATIENCE_SECONDS = 0.5  # cached rankings are ready within this, and the visitor sees no progress bar
_Change = Callable[[View, Values, Any], View]
_Edit = tuple[str, str]  # a query's id and another text for it


def add_tab(offer: Offer) -> None:
    desk = Desk(offer, offered_benchmarks(offer.settings.benchmarks, offer.settings.device))
    with gr.Tab("Compare", id="compare") as tab:
        page = CompareTab(desk)
        add_compare_endpoints(desk)
    page.connect(tab)


class CompareTab:
    """Each handler turns the last View and what the visitor did into the next View."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.ui = desk, Controls(list(desk.benchmarks), picture_server(desk))

    def connect(self, tab: gr.Tab) -> None:
        ui, filters, self.tabs = self.ui, self.ui.filters, tab.parent
        inputs = {ui.view, ui.benchmark, ui.models, *filters.values()}
        assert Context.root_block and self.tabs
        Context.root_block.load(self.follow_link, None, [*ui.shown, self.tabs], **_EVENT)
        tab.select(self.first_look, inputs, ui.shown, **_EVENT)
        ui.timer.tick(self._handler(lambda view, *_: view), inputs, ui.shown, **_TICK)
        ui.benchmark.input(self._handler(self.choose_benchmark), inputs, ui.shown, **_EVENT)
        ui.models.input(self._handler(self.choose_models), inputs, ui.shown, **_EVENT)
        ui.upload.upload(self._handler(self.add_upload), inputs | {ui.upload}, ui.shown, **_EVENT)
        # A box's `input` event follows key presses alone: it misses deleting and pasting.
        gr.on([filters[name].change for name in TYPED], self.type_filter, inputs, ui.shown, **_EVENT)
        gr.on([filters[name].input for name in MENUS], self.choose_filter, inputs, ui.shown, **_EVENT)
        ui.plot.click(self._handler(self.pick_point), inputs, ui.shown, **_EVENT)
        acted = gr.on([ui.cases.click, ui.pins.click], self.act, inputs, ui.shown, **_ACTION)
        acted.then(None, js=NEXT_ACTION)
        ui.export.click(self.export, {ui.view, ui.results, ui.reported}, [ui.figure, ui.files, ui.status], **_EXPORT)

    def follow_link(self, request: gr.Request) -> Values:
        if "compare" not in (request.query_params.get("tab"), self.desk.offer.settings.tab):
            return gr.skip()
        return {self.tabs: gr.Tabs(selected="compare")} | self._open(request)

    def first_look(self, values: Values, request: gr.Request) -> Values:
        """Nothing is opened or ranked until someone looks at the tab."""
        if not values[self.ui.view]:
            return self._open(request)
        return self._show(values[self.ui.view], lambda view: view, pickers=True)  # the Zoo tab may have added models

    def _open(self, request: gr.Request) -> Values:
        link = str(request.request.url.query) if request.request else ""
        return self._show("", lambda _: self._completed(replace(View.from_query(link), drawn=False)))

    def _completed(self, view: View) -> View:
        benchmark = view.benchmark or next(iter(self.desk.benchmarks))
        return replace(view, benchmark=benchmark, models=view.models or self.desk.opening_models(benchmark))

    def choose_benchmark(self, view: View, values: Values, _: Any) -> View:
        """The models stay if they can rank it; files belong to the benchmark that they were made for."""
        benchmark = str(values[self.ui.benchmark])
        usable = [key for _, key in self.desk.choices(benchmark)]
        stay = len(view.models) > 1 and set(view.models) <= set(usable) and not self.desk.offered(benchmark).entrants
        return self._completed(View(benchmark, view.models if stay else ()))

    def choose_models(self, view: View, values: Values, _: Any) -> View:
        models = tuple(map(str, values[self.ui.models] or ()))
        return replace(self._completed(view), models=models).selecting(baseline="", method="")

    def add_upload(self, view: View, values: Values, _: Any) -> View:
        view = self._completed(view)
        key = self.desk.add_upload(view.benchmark, Path(values[self.ui.upload]["path"]))
        models = (*view.models[: MAX_MODELS - 1], key)
        return replace(view, models=models, uploads=(*view.uploads, key)).selecting(baseline="", method="")

    def type_filter(self, values: Values) -> Values:
        return self._show(values[self.ui.view], lambda view: self.ui.filtered(view, values), typed=True)

    def choose_filter(self, values: Values) -> Values:
        return self._show(values[self.ui.view], lambda view: self.ui.filtered(view, values, TYPED + MENUS))

    def pick_point(self, view: View, _: Values, event: Any) -> View:
        query = nearest_query(self._comparison(view), view.selection, float(event.x), float(event.y))
        return view.selecting(text=query, outcome="all", category="", baseline_rank="", method_rank="")

    def act(self, values: Values, event: gr.EventData) -> Values:
        action, value = event.action, str(event.value)

        def change(view: View) -> View:
            view = self.ui.filtered(view, values)  # the answer to the last keystroke may still be on its way
            if action == "pin":
                others = tuple(pin for pin in view.pins if pin != value)
                return replace(view, pins=others if value in view.pins else (*others, value))
            if action == "page":
                return replace(view, page=whole_number(value))
            return view.selecting(outcome=value) if action == "outcome" else view

        return self._show(values[self.ui.view], change, edit=(value, str(event.text)) if action == "edit" else None)

    def _handler(self, change: _Change) -> Callable[..., Values]:
        def handle(values: Values, event: gr.EventData) -> Values:
            return self._show(values[self.ui.view], lambda view: change(view, values, event))

        return handle

    def _comparison(self, view: View) -> Comparison:
        return self.desk.job(view.benchmark, view.models).future.result()

    def _show(
        self,
        last: Any,
        change: Callable[[View], View],
        typed: bool = False,
        edit: _Edit | None = None,
        pickers: bool = False,
    ) -> Values:
        """Redraw what a change of view affects. Bad input is named in the status line."""
        ui = self.ui
        updates: Values = {ui.timer: gr.Timer(active=False)}
        try:
            view = change(before := View.from_query(str(last or "")))
            if reopened := (before.benchmark, before.models) != (view.benchmark, view.models):
                view = replace(view, drawn=False)
                updates |= {ui.view: view.as_query(), ui.scores: "", ui.plot: "", ui.cases: "", ui.pins: ""}
                updates |= {exported: gr.update(value=None, visible=False) for exported in (ui.figure, ui.files)}
            if reopened or pickers:
                updates |= ui.choose(view, self.desk.choices(view.benchmark, [*view.uploads, *view.models]))
            job = self.desk.job(view.benchmark, view.models)
            if wait([job.future], _PATIENCE_SECONDS if reopened else 0).not_done:
                waiting = {ui.status: status_html("Rankings are computed once, then kept.", (), job.progress)}
                kept = {ui.view: view.as_query()} if view != before else {}
                return updates | waiting | kept | {ui.timer: gr.Timer(active=True)}
            return updates | self._drawn(job, before.selection, view, typed, edit)
        except InputError as error:
            message = status_html("", [without_upload_folder(str(error))])
            return updates | {ui.status: f"<div class='error'>{message}</div>"}

    def _drawn(self, job: Job, old: Selection, view: View, typed: bool, edit: _Edit | None) -> Values:
        ui, comparison = self.ui, job.future.result()
        with collected_notices() as notices:
            view = view.within(comparison)
            page, new = page_of(comparison, view, edit), view.selection
        updates = {
            ui.view: replace(page.view, drawn=True).as_query(),
            ui.status: status_html("", [*job.notices, *notices]),
            ui.cases: page_html(page, comparison.benchmark),
            ui.pins: pins_html(view, comparison),
        }
        if not view.drawn or (comparison.pair(old), old.k) != (comparison.pair(new), new.k):
            updates |= {ui.scores: scores_html(comparison, new), ui.plot: plot_html(comparison, new)}
        if not view.drawn or (old != new and not typed):  # what the visitor is typing is left alone
            updates |= ui.mirror(view, comparison)
        return updates

    @shows_errors
    def export(self, values: Values) -> Values:
        ui, view = self.ui, View.from_query(str(values[self.ui.view] or ""))
        comparison = self._comparison(view)
        queries = view.pins or [case.query.id for case in page_of(comparison, view).cases[:UNPINNED_CASES]]
        with collected_notices() as notices:
            results, reported = whole_number(values[ui.results]), bool(values[ui.reported])
            files = exported_files(comparison, view.selection, queries, results, reported)
        return {
            ui.figure: gr.update(value=files.get("figure.png"), visible="figure.png" in files),
            ui.files: gr.update(value=list(map(str, files.values())), visible=True),
            ui.status: status_html("", notices),
        }
