"""The Zoo tab's HTML: a card for each model. Records can come from anyone's checkpoint, so all text is escaped."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.filesize import decimal

from rzoo.ui.cards import escape
from zoo.facts import Facts, facts_of
from zoo.records import ModelRecord, Paper, Scores
from zoo.registry import kind_of

SHELVES = {
    "user": ("Added here", "Checkpoints that the host added."),
    "bundled": ("Bundled", "Small models that ship with the zoo and answer quickly on a CPU."),
    "authors": ("The authors' models", "Large checkpoints from the papers, downloaded from the Hub on request."),
}
RANKS = {"images": "pictures", "objects": "labelled rooms", "views": "any scan"}
_HEADLINES = ("R@1", "R@10", "R@50", "mAP@5", "R@5", "mAP@10", "R_subset@1", "Rmean")
_METRICS_IN_VIEW = 3


def shelves_html(chosen: Sequence[ModelRecord], offered: Mapping[str, ModelRecord]) -> str:
    """A method stands beside its baseline. `offered` holds the baselines, by name."""
    sections = []
    for shelf, (title, explanation) in SHELVES.items():
        if records := [record for record in chosen if record.shelf == shelf]:
            cards = "".join(_card(record, offered.get(record.baseline or "")) for record in _in_pairs(records))
            heading = f"<h2>{title} <small>{len(records)}</small></h2><p class='hint'>{explanation}</p>"
            sections.append(f"<section>{heading}<div class='shelf'>{cards}</div></section>")
    return "".join(sections) or "<p class='hint'>No model matches.</p>"


def shown_backbone(record: ModelRecord) -> str:
    """Without the host's folders."""
    if not isinstance(record.backbone, str):
        return ""
    return Path(record.backbone).name if Path(record.backbone).expanduser().is_dir() else record.backbone


def _in_pairs(records: Sequence[ModelRecord]) -> list[ModelRecord]:
    """Pairs first, so that each fills a row of two. A model that is itself a baseline pairs with its method."""
    free, paired = {record.name: record for record in records}, []
    baselines = {record.baseline for record in records}
    for record in records:
        if record.name not in baselines and record.baseline in free:
            paired += [free.pop(record.baseline), free.pop(record.name)]
    return [*paired, *free.values()]


def _card(record: ModelRecord, baseline: ModelRecord | None) -> str:
    facts, (architecture, dot, tag) = facts_of(record), record.name.partition(".")
    tags = {"ranks": f"ranks {RANKS[kind_of(record)]}"}
    tags |= {"here": "downloaded"} if facts.downloaded else {"away": "not downloaded"}
    tags |= {"untried": "untried"} if "untried" in record.summary.casefold() else {}
    rows = {
        "Backbone": _text(shown_backbone(record)),
        "Compare with": _text(Path(record.baseline).name) if record.baseline else "",
        "Trained on": _text(record.training_data or "Not stated"),
        "Licence": _text(record.licence),
        "Size": _size(record, facts),
        "Speed": _speed(facts),
    }
    chips = "".join(f"<span class='tag {kind}'>{words}</span>" for kind, words in tags.items())
    return (
        f'<article class="model {kind_of(record)}" data-name="{_text(record.name)}">'
        f"<header><h3>{_text(architecture)}<span>{dot}{_text(tag)}</span></h3><div class='tags'>{chips}</div></header>"
        f"<p>{_text(record.summary)}</p><div class='results'>"
        f"{_scores('measured', 'Measured by us', record.measured, baseline.measured if baseline else ())}"
        f"{_scores('reported', 'Reported in the paper', record.reported, baseline.reported if baseline else ())}</div>"
        f"<dl>{''.join(f'<dt>{label}</dt><dd>{value}</dd>' for label, value in rows.items() if value)}</dl>"
        f"<footer>{''.join(map(_paper, record.papers))}</footer></article>"
    )


def _size(record: ModelRecord, facts: Facts) -> str:
    parts = [f"About {record.parameters / 1e6:,.0f} million parameters"] if record.parameters >= 10**6 else []
    if facts.weights_bytes:
        parts.append(f"{decimal(facts.weights_bytes)} of weights")
    if facts.backbone_bytes:
        parts.append(f"a shared backbone of {decimal(facts.backbone_bytes)}")
    described = ", ".join(parts) or ("No weights" if facts.downloaded else "Known once downloaded")
    return described[0].upper() + described[1:]


def _speed(facts: Facts) -> str:
    if not (speed := facts.speed):
        return "Not measured"
    method = f"{speed['query'].capitalize()}, on {speed['hardware']}: <code>{speed['command']}</code>"
    return f"<details><summary>{speed['query_ms']:g} ms a query on a CPU</summary>{method}</details>"


def _scores(kind: str, heading: str, results: Sequence[Scores], baseline: Sequence[Scores]) -> str:
    """Differences from the baseline are shown only under the same benchmark and protocol."""
    blocks, before = [], {(scores.benchmark, scores.protocol): scores.metrics for scores in baseline}
    for scores in results:
        headlines = [name for name in _HEADLINES if name in scores.metrics] or list(scores.metrics)
        in_view = {name: value for name, value in scores.metrics.items() if name in headlines[:_METRICS_IN_VIEW]}
        others = {name: value for name, value in scores.metrics.items() if name not in in_view}
        earlier = before.get((scores.benchmark, scores.protocol), {})
        command = f"<code>{_text(scores.command)}</code>" if scores.command else ""
        blocks.append(
            f"<details><summary><span class='benchmark'>{_text(scores.benchmark)}</span>{_metrics(in_view, earlier)}"
            f"</summary><p>{_text(scores.protocol)}</p>{_metrics(others, earlier)}{command}</details>"
        )
    return f"<div class='scores {kind}'><h4>{heading}</h4>{''.join(blocks)}</div>" if blocks else ""


def _metrics(metrics: Mapping[str, float], baseline: Mapping[str, float]) -> str:
    cells = []
    for name, value in metrics.items():
        change = round(value, 1) - round(baseline.get(name, value), 1)
        direction, arrow = ("rose", "▲") if change > 0 else ("fell", "▼")
        mark = f" <i class='{direction}' title='Against its baseline'>{arrow}{abs(change):.1f}</i>" if change else ""
        cells.append(f"<span><b>{value:.1f}</b>{_text(name)}{mark}</span>")
    return f"<span class='metrics'>{''.join(cells)}</span>"


def _paper(paper: Paper) -> str:
    title = _text(paper.title)
    if paper.url.startswith(("https://", "http://")):
        title = f'<a href="{_text(paper.url)}" target="_blank" rel="noopener noreferrer">{title}</a>'
    bibtex = f"<details><summary>BibTeX</summary><pre>{_text(paper.bibtex)}</pre></details>"
    return f"<div class='paper'>{title}{bibtex}</div>"


def _text(value: object) -> str:
    return escape(str(value))
