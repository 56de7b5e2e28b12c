"""The Zoo tab: every model on offer with its card and, where the host allows it, a way to add a checkpoint."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import gradio as gr

from indexing.errors import InputError
from rzoo.ui.errors import shows_errors
from rzoo.ui.offer import Offer
from rzoo.ui.zoo_cards import shelves_html, shown_backbone
from zoo.facts import facts_of
from zoo.records import ModelRecord
from zoo.registry import kind_of

_KINDS = {"All": ("images", "objects", "views"), "Pictures": ("images",), "Rooms": ("objects", "views")}
_EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "always_last"}


def add_tab(offer: Offer) -> None:
    def cards(words: str, kinds: str) -> str:
        offered = dict(offer.records)
        chosen = [record for record in offered.values() if kind_of(record) in _KINDS[kinds]]
        return shelves_html([record for record in chosen if _mentions(record, words or "")], offered)

    def models() -> list[dict[str, Any]]:
        """List the models that this demo offers.

        Returns:
            For each model: name, what it ranks, summary, licence, training data, papers, size, whether it is
            downloaded, our measured scores and speed, and the scores reported in its paper.
        """
        return [_public_facts(record) for record in list(offer.records.values())]

    with gr.Tab("Zoo", id="zoo") as tab, gr.Column(elem_id="zoo"):
        with gr.Row(equal_height=True):
            words = gr.Textbox(
                label="Find a model",
                placeholder="Find a model, a paper or a data set",
                container=False,
                max_lines=1,
                elem_id="zoo-words",
            )
            kinds = gr.Radio(list(_KINDS), value="All", label="Ranks", container=False, elem_id="zoo-kinds")
        adder = _checkpoint_form(offer) if offer.settings.allow_checkpoints else None
        # The tab that is open from the start is never selected.
        shelves = gr.HTML(cards("", "All") if offer.settings.tab == "zoo" else "", elem_id="zoo-shelves")
        gr.api(models, api_name="models")
    gr.on([tab.select, words.change, kinds.change], cards, [words, kinds], shelves, **_EVENT)
    if adder:
        adder.success(lambda: ("", "All", cards("", "All")), None, [words, kinds, shelves], **_EVENT)


def _checkpoint_form(offer: Offer) -> Any:
    """Its event exists only where the host allows it, so elsewhere no request can reach `Offer.add`."""

    @shows_errors
    def add(model: str) -> str:
        if not (model := (model or "").strip().strip('"')):
            raise InputError("Give a checkpoint's path, or its name on the Hub")
        known = set(offer.records)
        is_hub_name = model.count("/") == 1 and model[0].isalnum() and not Path(model.split("/")[0]).exists()
        name = offer.add(f"hf://{model}" if is_hub_name else model)
        try:
            offer.model(name)
        except InputError:
            if name not in known:
                del offer.records[name]
            raise
        gr.Success("Added. It is now in the other tabs' pickers.")
        return ""

    box = gr.Textbox(
        label="Add a checkpoint",
        placeholder="runs/my-head, or OWNER/NAME on the Hub",
        max_lines=1,
        submit_btn="Add",
        elem_id="zoo-checkpoint",
    )
    return box.submit(add, box, box, api_visibility="private")


def _mentions(record: ModelRecord, words: str) -> bool:
    described = [record.name, record.summary, record.training_data, record.licence, shown_backbone(record)]
    described += [paper.title for paper in record.papers]
    described += [scores.benchmark for scores in (*record.measured, *record.reported)]
    text = " ".join(map(str, described)).casefold()
    return all(word in text for word in words[:200].casefold().split())


def _public_facts(record: ModelRecord) -> dict[str, Any]:
    """Without settings and locations, which may name the host's folders."""
    whole = asdict(record)
    shown = ("name", "architecture", "shelf", "summary", "licence", "training_data", "papers", "measured", "reported")
    derived = {"parameters": record.parameters, "ranks": kind_of(record), "backbone": shown_backbone(record)}
    derived["baseline"] = Path(record.baseline).name if record.baseline else ""
    return {key: whole[key] for key in shown} | derived | asdict(facts_of(record))
