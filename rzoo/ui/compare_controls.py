"""The Compare tab's components, and how they mirror a View."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import gradio as gr

from rzoo.ui import compare_cases, compare_scores
from rzoo.ui.compare_export import MAX_RESULTS
from rzoo.ui.compare_view import View, whole_number
from zoo.evaluation.comparison import MAX_MODELS, Comparison
from zoo.evaluation.selection import Selection

Values = dict[Any, Any]  # by component
TYPED = ("baseline_rank", "method_rank", "k", "text")
MENUS = ("baseline", "method", "category", "order")
_ORDERS = [("Largest change", "change"), ("Benchmark's", "benchmark")]
_FILES = "Add your rankings as a TREC run, a CIRR or CIRCO submission, or an .npz of features."


class Controls:
    def __init__(self, benchmarks: list[str], pictures: Callable[[Any], Any]) -> None:
        self.timer = gr.Timer(0.5, active=False)  # runs while rankings are being computed
        self.view = gr.Textbox(visible="hidden")  # a View, as a query string
        with gr.Row(elem_id="compare-choices", equal_height=True):
            self.benchmark = gr.Dropdown(
                benchmarks, value=None, label="Benchmark", filterable=False, scale=2, min_width=170
            )
            self.models = gr.Dropdown(
                [], multiselect=True, max_choices=MAX_MODELS, label="Models", scale=7, min_width=300
            )
            self.upload = gr.UploadButton("Add your rankings", size="md", scale=0, min_width=180)
        self.models.elem_id, self.upload.elem_id = "compare-models", "compare-upload"
        self.status = gr.HTML(elem_id="compare-status")
        with gr.Row(elem_id="compare-summary"):
            with gr.Column(scale=5, min_width=320):
                self.scores = gr.HTML(elem_id="compare-scores")
            with gr.Column(scale=2, min_width=290):
                self.plot = gr.HTML(js_on_load=compare_scores.PICK_POINT, elem_id="compare-plot")
        self._lay_out_filters()
        script = compare_cases.ACTIONS + compare_cases.FILL_IN
        self.cases = gr.HTML(js_on_load=script, server_functions=[pictures], elem_id="compare-cases")
        self._lay_out_export()
        self.credit = gr.Markdown(_FILES, elem_id="compare-credit")

    def _lay_out_filters(self) -> None:
        def menu(label: str, choices: list[Any], width: int = 150) -> gr.Dropdown:
            return gr.Dropdown(choices, label=label, filterable=False, min_width=width, scale=width // 50)

        def box(label: str, example: str, width: int) -> gr.Textbox:
            return gr.Textbox(label=label, placeholder=example, max_lines=1, min_width=width, scale=width // 50)

        with gr.Row(elem_id="compare-filters"):
            self.filters: dict[str, Any] = {  # by field of Selection
                "baseline": menu("Baseline", [], 170),
                "baseline_rank": box("Baseline's rank", ">10", 110),
                "method": menu("Method", [], 200),
                "method_rank": box("Method's rank", "1", 110),
                "k": gr.Number(10, label="Found in top", precision=0, min_width=100, scale=2),
                "text": box("Text or id", "words", 130),
                "category": menu("Category", [], 130),
                "order": menu("Order", _ORDERS, 170),
            }
        for name, control in self.filters.items():
            control.elem_id = f"compare-{name}"

    def _lay_out_export(self) -> None:
        gr.HTML("<h3>For the paper</h3>", elem_id="compare-paper")
        self.pins = gr.HTML(js_on_load=compare_cases.ACTIONS, elem_id="compare-pins")
        with gr.Row(equal_height=True):
            self.results = gr.Slider(1, MAX_RESULTS, 5, step=1, label="Results a row", scale=2)
            self.reported = gr.Checkbox(label="Add the papers' rows, marked as reported", scale=2)
            self.export = gr.Button("Export figure and table", variant="primary", scale=1)
        with gr.Row():
            self.figure = gr.Image(show_label=False, interactive=False, visible=False, buttons=[], scale=2)
            self.files = gr.File(label="Downloads", file_count="multiple", interactive=False, visible=False, scale=1)
        self.figure.elem_id, self.files.elem_id = "compare-figure", "compare-files"

    @property
    def shown(self) -> list[Any]:
        """All that a change of view may redraw."""
        panels = [self.status, self.scores, self.plot, self.cases, self.pins, self.figure, self.files, self.credit]
        return [self.view, self.timer, self.benchmark, self.models, *panels, *self.filters.values()]

    def filtered(self, view: View, values: Values, names: tuple[str, ...] = TYPED) -> View:
        """The view under what these filters now hold. It stays on its page if they hold nothing new."""
        if not view.drawn:  # they do not mirror it yet
            return view
        chosen: dict[str, Any] = {name: str(values[self.filters[name]] or "") for name in names}
        chosen |= {name: chosen[name].rstrip("<>=- ") for name in ("baseline_rank", "method_rank")}  # half typed
        changed = view.selecting(**chosen | {"k": whole_number(chosen["k"] or Selection.k)})
        return view if changed.selection == view.selection else changed

    def choose(self, view: View, choices: list[tuple[str, str]]) -> Values:
        """The pickers of the benchmark and the models."""
        chosen = [model for model in view.models if model in {key for _, key in choices}]
        return {self.benchmark: view.benchmark, self.models: gr.update(choices=choices, value=chosen)}

    def mirror(self, view: View, comparison: Comparison) -> Values:
        """The filters and the credit for a comparison that was just opened."""
        baseline, method = comparison.pair(view.selection)
        values = asdict(view.selection) | {"baseline": baseline, "method": method}
        updates = {control: gr.update(value=values[name]) for name, control in self.filters.items()}
        categories = [("All", ""), *((label, label) for label in comparison.labels)]
        for name, choices in (("baseline", comparison.names), ("method", comparison.names), ("category", categories)):
            updates[self.filters[name]]["choices"] = choices
        return updates | {self.credit: f"{_FILES} {comparison.benchmark.credit}"}
