"""The Compare tab: two to four models on a benchmark, query by query."""

from collections.abc import Callable, Iterator
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import Context

from indexing.errors import InputError
from rzoo.ui.cards import status_html
from rzoo.ui.compare_api import add_compare_endpoints
from rzoo.ui.compare_cases import page_html, page_of, pins_html
from rzoo.ui.compare_controls import Controls, Values
from rzoo.ui.compare_desk import Desk
from rzoo.ui.compare_export import UNPINNED_CASES, exported_files
from rzoo.ui.compare_notices import collected_notices
from rzoo.ui.compare_offer import offered_benchmarks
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
_FIRST_PAINT_SECONDS, _REPAINT_SECONDS = 0.05, 0.5


def add_tab(offer: Offer) -> None:
    desk = Desk(offer, offered_benchmarks(offer.settings.benchmarks, offer.settings.device))
    with gr.Tab("Compare", id="compare") as tab:
        page = CompareTab(desk)
    page.connect(tab)
    add_compare_endpoints(desk)


class CompareTab:
    """Each handler turns the last View and what the visitor did into the next View."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.ui = desk, Controls(list(desk.benchmarks))

    def connect(self, tab: gr.Tab) -> None:
        ui, filters = self.ui, self.ui.filters
        inputs = {ui.view, ui.benchmark, ui.models, *filters.values()}
        assert Context.root_block
        self.tabs = tab.parent
        Context.root_block.load(self.follow_link, None, [*ui.shown, self.tabs], **_EVENT)
        tab.select(self.first_look, inputs, ui.shown, **_EVENT)
        ui.benchmark.input(self._handler(self.choose_benchmark), inputs, ui.shown, **_EVENT)
        ui.models.input(self._handler(self.choose_models), inputs, ui.shown, **_EVENT)
        ui.upload.upload(self._handler(self.add_upload), inputs | {ui.upload}, ui.shown, **_EVENT)
        gr.on([control.input for control in filters.values()], self._handler(self.filter), inputs, ui.shown, **_EVENT)
        ui.plot.click(self._handler(self.pick_point), inputs, ui.shown, **_EVENT)
        gr.on([ui.cases.click, ui.pins.click], self.act, inputs, ui.shown, **_EVENT | {"trigger_mode": "multiple"})
        exporting = _EVENT | {"show_progress": "minimal", "concurrency_id": "compare-export", "concurrency_limit": 1}
        ui.export.click(self.export, {ui.view, ui.results, ui.reported}, [ui.figure, ui.files, ui.status], **exporting)

    def follow_link(self, request: gr.Request) -> Iterator[Values]:
        query = str(request.request.url.query) if request.request else ""
        if request.query_params.get("tab") == "compare":
            yield {self.tabs: gr.Tabs(selected="compare"), self.ui.view: View().as_query()}
            yield from self._show(None, lambda: self._completed(View.from_query(query)))
        elif self.desk.offer.settings.tab == "compare":
            yield from self._show(None, lambda: self._completed(View()))
        else:
            yield gr.skip()

    def first_look(self, values: Values) -> Iterator[Values]:
        if values[self.ui.view]:
            yield gr.skip()
        else:
            yield from self._show(None, lambda: self._completed(View()))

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
        view, key = self._completed(view), self.desk.add_upload(Path(values[self.ui.upload]["path"]))
        models = (*view.models[: MAX_MODELS - 1], key)
        if len(models) > 1:
            self.desk.job(view.benchmark, models).future.result()  # a file that does not fit changes nothing
        return replace(view, models=models, uploads=(*view.uploads, key)).selecting(baseline="", method="")

    def filter(self, view: View, values: Values, _: Any) -> View:
        chosen: dict[str, Any] = {name: str(values[control] or "") for name, control in self.ui.filters.items()}
        return view.selecting(**chosen | {"k": whole_number(chosen["k"] or Selection.k)})

    def pick_point(self, view: View, _: Values, event: Any) -> View:
        query = nearest_query(self._comparison(view), view.selection, float(event.x), float(event.y))
        return view.selecting(text=query, outcome="all", category="", baseline_rank="", method_rank="")

    def act(self, values: Values, event: gr.EventData) -> Iterator[Values]:
        action, value = event.action, str(event.value)

        def change(view: View, *_: Any) -> View:
            if action == "pin":
                others = tuple(pin for pin in view.pins if pin != value)
                return replace(view, pins=others if value in view.pins else (*others, value))
            if action == "page":
                return replace(view, page=whole_number(value))
            return view.selecting(outcome=value) if action == "outcome" else view

        yield from self._handler(change, (value, str(event.text)) if action == "edit" else None)(values, event)

    def _handler(self, change: Callable[[View, Values, Any], View], edit: tuple[str, str] | None = None) -> Any:
        def handle(values: Values, event: gr.EventData) -> Iterator[Values]:
            def last() -> View:
                return View.from_query(str(values[self.ui.view] or ""))

            yield from self._show(last, lambda: change(last(), values, event), edit, typed=change == self.filter)

        return handle

    def _comparison(self, view: View) -> Comparison:
        return self.desk.job(view.benchmark, view.models).future.result()

    def _show(
        self, last: Callable[[], View] | None, new: Callable[[], View], edit: Any = None, typed: bool = False
    ) -> Iterator[Values]:
        """Redraw what differs between two views. Bad input is named in the status line."""
        try:
            yield from self._redraw(last() if last else View(), new(), edit, typed)
        except InputError as error:
            yield {self.ui.status: status_html("", [without_upload_folder(str(error))])}

    def _redraw(self, before: View, view: View, edit: tuple[str, str] | None, typed: bool) -> Iterator[Values]:
        ui, offered = self.ui, self.desk.offered(view.benchmark)
        reopened = not before.drawn or (before.benchmark, before.models) != (view.benchmark, view.models)
        if reopened:
            choices = self.desk.choices(view.benchmark, [*view.uploads, *view.models])
            pickers = {ui.benchmark: view.benchmark, ui.models: gr.update(choices=choices, value=list(view.models))}
            yield (
                pickers
                | {ui.view: replace(view, drawn=False).as_query()}
                | dict.fromkeys([ui.scores, ui.plot, ui.cases], "")
            )
        job = self.desk.job(view.benchmark, view.models)
        while wait([job.future], _REPAINT_SECONDS).not_done:
            yield {ui.status: status_html("Rankings are computed once, then kept.", (), job.progress)}
        comparison = job.future.result()
        with collected_notices() as notices:
            page = page_of(comparison, view, edit)
        updates = {
            ui.view: replace(page.view, drawn=True).as_query(),
            ui.status: status_html("", [*job.notices, *notices]),
            ui.pins: pins_html(view, comparison),
        }
        old, new = before.selection, view.selection
        if reopened or (comparison.pair(old), old.k) != (comparison.pair(new), new.k):
            updates |= {ui.scores: scores_html(comparison, new), ui.plot: plot_html(comparison, new)}
        if reopened or (old != new and not typed):  # what the visitor is typing is left alone
            updates |= ui.mirror(view, comparison)
        ready = offered.prepare_pictures(page.items, _FIRST_PAINT_SECONDS)
        yield updates | {ui.cases: page_html(page, offered)}
        while not ready:
            ready = offered.prepare_pictures(page.items, _REPAINT_SECONDS)
            yield {ui.cases: page_html(page, offered)}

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
