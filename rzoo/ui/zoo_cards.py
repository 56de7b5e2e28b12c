"""The Zoo tab's HTML: a card for each model. Records can come from anyone's checkpoint, so all text is escaped."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.filesize import decimal

from rzoo.ui.cards import escape
from zoo.facts import Facts
from zoo.records import ModelRecord, Paper, Scores
from zoo.registry import kind_of

SHELVES = {
    "user": ("Added here", "Checkpoints that the host added."),
    "bundled": ("Bundled", "Small models that ship with the zoo and answer quickly on a CPU."),
    "authors": ("The authors' models", "Large checkpoints from the papers, downloaded from the Hub on request."),
}
RANKS = {"images": "pictures", "objects": "labelled rooms", "views": "any scan"}
_HEADLINES = ("R@1", "R@5", "R@10", "R@50", "mAP@5", "mAP@10", "R_subset@1", "Rmean")
_METRICS_IN_VIEW = 4


def shelves_html(models: Sequence[tuple[ModelRecord, Facts]]) -> str:
    sections = []
    for shelf, (title, explanation) in SHELVES.items():
        if cards := [_card(record, facts) for record, facts in models if record.shelf == shelf]:
            heading = f"<h2>{title} <small>{len(cards)}</small></h2><p class='hint'>{explanation}</p>"
            sections.append(f"<section>{heading}<div class='shelf'>{''.join(cards)}</div></section>")
    return "".join(sections) or "<p class='hint'>No model matches.</p>"


def shown_backbone(record: ModelRecord) -> str:
    """Without the host's folders."""
    if not isinstance(record.backbone, str):
        return ""
    return Path(record.backbone).name if Path(record.backbone).expanduser().is_dir() else record.backbone


def _card(record: ModelRecord, facts: Facts) -> str:
    architecture, dot, tag = record.name.partition(".")
    state = (
        "<span class='tag here'>downloaded</span>" if facts.downloaded else "<span class='tag'>not downloaded</span>"
    )
    rows = {
        "Backbone": _text(shown_backbone(record)),
        "Compare with": _text(Path(record.baseline).name) if record.baseline else "",
        "Trained on": _text(record.training_data or "Not stated"),
        "Licence": _text(record.licence),
        "Size": _size(record, facts),
        "Speed": _speed(facts),
    }
    return (
        f'<article class="model {kind_of(record)}" data-name="{_text(record.name)}">'
        f"<h3>{_text(architecture)}<span>{dot}{_text(tag)}</span></h3>"
        f"<div class='tags'><span class='tag ranks'>ranks {RANKS[kind_of(record)]}</span>{state}</div>"
        f"<p>{_text(record.summary)}</p>"
        f"<dl>{''.join(f'<dt>{label}</dt><dd>{value}</dd>' for label, value in rows.items() if value)}</dl>"
        f"{_scores('measured', 'Measured here', record.measured)}"
        f"{_scores('reported', 'Reported in the paper', record.reported)}"
        f"{''.join(map(_paper, record.papers))}</article>"
    )


def _size(record: ModelRecord, facts: Facts) -> str:
    parts = [f"About {record.parameters / 1e6:,.0f} million parameters"] if record.parameters else []
    if facts.weights_bytes:
        parts.append(f"{decimal(facts.weights_bytes)} of weights")
    if facts.backbone_bytes:
        parts.append(f"{decimal(facts.backbone_bytes)} shared backbone")
    return ", ".join(parts) or ("No weights" if facts.downloaded else "Known once downloaded")


def _speed(facts: Facts) -> str:
    if not (speed := facts.speed):
        return "Not measured"
    explanation = f"{speed['query']}; {speed['hardware']}; {speed['command']}"
    return f'<abbr title="{_text(explanation)}">{speed["query_ms"]:g} ms a query</abbr> on a CPU'


def _scores(kind: str, heading: str, results: Sequence[Scores]) -> str:
    blocks = []
    for scores in results:
        headlines = [name for name in _HEADLINES if name in scores.metrics] or list(scores.metrics)
        in_view = {name: scores.metrics[name] for name in headlines[:_METRICS_IN_VIEW]}
        others = {name: value for name, value in scores.metrics.items() if name not in in_view}
        command = f"<code>{_text(scores.command)}</code>" if scores.command else ""
        blocks.append(
            f"<details><summary><span class='benchmark'>{_text(scores.benchmark)}</span>{_metrics(in_view)}</summary>"
            f"<p>{_text(scores.protocol)}</p>{_metrics(others)}{command}</details>"
        )
    return f"<div class='scores {kind}'><h4>{heading}</h4>{''.join(blocks)}</div>" if blocks else ""


def _metrics(metrics: Mapping[str, float]) -> str:
    cells = "".join(f"<span><b>{value:.1f}</b>{_text(name)}</span>" for name, value in metrics.items())
    return f"<span class='metrics'>{cells}</span>"


def _paper(paper: Paper) -> str:
    title = _text(paper.title)
    if paper.url.startswith(("https://", "http://")):
        title = f'<a href="{_text(paper.url)}" target="_blank" rel="noopener noreferrer">{title}</a>'
    bibtex = f"<details><summary>BibTeX</summary><pre>{_text(paper.bibtex)}</pre></details>"
    return f"<div class='paper'>{title}{bibtex}</div>"


def _text(value: object) -> str:
    return escape(str(value))
