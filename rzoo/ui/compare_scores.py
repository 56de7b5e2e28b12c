"""The Compare tab's summary: scores with their intervals, and the plot of rank against rank."""

import numpy as np

from rzoo.ui.cards import escape
from zoo.evaluation.comparison import Comparison, Interval
from zoo.evaluation.export.plot import Axis, RankPlot, rank_plot
from zoo.evaluation.export.table import Block, score_blocks
from zoo.evaluation.selection import Selection

_SIDE = 1000  # of the plot's square, in SVG units
# Reports where the plot was clicked, from 0 to 1 along each axis.
PICK_POINT = """element.addEventListener('click', (event) => {
    const box = event.target.closest('svg')?.querySelector('.area').getBoundingClientRect();
    if (!box) return;
    trigger('click', {x: (event.clientX - box.left) / box.width, y: (box.bottom - event.clientY) / box.height});
});"""


def scores_html(comparison: Comparison, selection: Selection) -> str:
    if not any(result.metrics for result in comparison.results.values()):
        return f"<p class='hint'>{escape(str(comparison.dataset))} has no public targets, so there are no scores.</p>"
    baseline, _ = comparison.pair(selection)
    intervals, blocks = comparison.intervals(baseline), score_blocks(comparison.results, comparison.dataset)
    tables = "".join(_block_html(block, intervals, comparison, baseline) for block in blocks)
    tables += _tags_html(comparison, selection.k)
    notes = dict.fromkeys(result.note for result in comparison.results.values() if result.note)
    tables += "".join(f"<p class='hint'>* {escape(note)}</p>" for note in notes)
    apart = " Scores under different protocols are not set against each other." * (len(blocks) > 1)
    return (
        f"<div class='sheet'>{tables}</div><p class='hint'>Per cent, with 95% bootstrap intervals. "
        f"Gains over the baseline are paired, and coloured when their interval excludes zero.{apart}</p>"
    )


def _block_html(block: Block, intervals: dict[str, dict[str, Interval]], comparison: Comparison, baseline: str) -> str:
    overall = [column for column in block.columns if not column.group]
    parts = [column for column in block.columns if column.group]
    rows, part_rows = "", ""
    for row in block.rows:
        name = f"<th>{_name(row.model)}{'*' * bool(row.note)}{'<small>baseline</small>' * (row.model == baseline)}</th>"
        cells = (_cell(intervals[row.model].get(column.key), block.is_best(row, column)) for column in overall)
        rows += f'<tr data-model="{escape(row.model)}">{name}{"".join(cells)}</tr>'
        cells = (f"<td>{_number(row.metrics.get(column.key), block.is_best(row, column))}</td>" for column in parts)
        part_rows += f"<tr><th>{escape(row.model)}</th>{''.join(cells)}</tr>"
    result = comparison.results[block.rows[0].model]
    header, part_header = ("".join(f"<th>{escape(c.key)}</th>" for c in columns) for columns in (overall, parts))
    details = (
        f"<details><summary>By category</summary><table><tr><th></th>{part_header}</tr>{part_rows}</table></details>"
    )
    return (
        f"<p class='protocol'>{escape(block.benchmark)} · {result.queries:,} queries · {escape(block.protocol)}</p>"
        f"<table><tr><th></th>{header}</tr>{rows}</table>{details if parts else ''}"
    )


def _tags_html(comparison: Comparison, k: int) -> str:
    """Where a method helps: by CIRCO's aspects, or any kinds of change that the data set names."""
    tags, rows = comparison.found_by_tag(k), ""
    rivals = all(comparison.same_protocol(comparison.names[0], name) for name in comparison.names)
    for tag, shares in tags.items():
        best = max(shares.values(), default=None) if rivals else None
        cells = "".join(f"<td>{_number(shares.get(name), shares.get(name) == best)}</td>" for name in comparison.names)
        count = (comparison.labels[tag] & comparison.shared).sum()
        rows += f"<tr><th>{escape(tag)}</th><td>{count:,}</td>{cells}</tr>"
    header = "".join(f"<th>{_name(name)}</th>" for name in comparison.names)
    table = f"<table><tr><th></th><th>queries</th>{header}</tr>{rows}</table>"
    return f"<details><summary>Found in the top {k}, by kind of query</summary>{table}</details>" if tags else ""


def _name(model: str) -> str:
    """On a phone it breaks at its dots."""
    return escape(model).replace(".", "<wbr>.")


def _number(value: float | None, best: bool) -> str:
    return "–" if value is None else f"<span class='value{' best' * best}'>{value:.2f}</span>"


def _cell(interval: Interval | None, best: bool) -> str:
    if interval is None:
        return "<td title='The lists are too short for this metric'>–</td>"
    score, gain = interval.score, interval.gain
    cell = f"{_number(score.value, best)} <small>[{score.low:.1f}, {score.high:.1f}]</small>"
    if gain:
        kind = "fixed" if gain.low > 0 else "broke" if gain.high < 0 else ""
        signed = f"{gain.value:+.2f} <small>[{gain.low:+.1f}, {gain.high:+.1f}]</small>".replace("-", "−")
        cell += f"<div class='gain {kind}'>{signed}</div>"
    return f"<td>{cell}</td>"


def plot_html(comparison: Comparison, selection: Selection) -> str:
    if not comparison.dataset.labelled:
        return ""
    plot = rank_plot(comparison, selection)
    x, y = round(plot.x.threshold * _SIDE), round((1 - plot.y.threshold) * _SIDE)
    dots = "".join(
        f"<path class='dots {outcome}' d='{_dots(plot, rows)}'/>" for outcome, rows in reversed(plot.groups.items())
    )
    width = 9 if len(plot.x.positions) > 2000 else 13
    return f"""<svg viewBox="-190 -30 1230 1190" role="img" aria-label="Each query's rank under two models">
        <rect class="area" width="{_SIDE}" height="{_SIDE}"/>
        <path class="guide" d="M0 {_SIDE}L{_SIDE} 0M{x} 0V{_SIDE}M0 {y}H{_SIDE}"/><g stroke-width="{width}">{dots}</g>
        <text class="broke" x="14" y="50">broke {len(plot.groups["broke"]):,}</text>
        <text class="fixed" x="986" y="975" text-anchor="end">fixed {len(plot.groups["fixed"]):,}</text>
        <g text-anchor="middle" transform="translate(0 {_SIDE})">{_axis(plot.x, 55, 125)}</g>
        <g text-anchor="middle" transform="translate(0 {_SIDE}) rotate(-90)">{_axis(plot.y, -25, -100)}</g>
    </svg><p class="hint">Click a dot to see its query.</p>"""


def _dots(plot: RankPlot, rows: np.ndarray) -> str:
    """One path of zero-length lines: thousands of circles would slow the page."""
    points = np.stack([plot.x.positions[rows], 1 - plot.y.positions[rows]], axis=1)
    return "".join(f"M{x} {y}h0" for x, y in (points * _SIDE).round().astype(int).tolist())


def _axis(axis: Axis, tick_offset: int, label_offset: int) -> str:
    ticks = (f'<text x="{at * _SIDE:.0f}" y="{tick_offset}">{escape(text)}</text>' for at, text in axis.ticks.items())
    label = f"rank under {escape(axis.model[:32])}"
    return f'{"".join(ticks)}<text class="label" x="{_SIDE // 2}" y="{label_offset}">{label}</text>'


def nearest_query(comparison: Comparison, selection: Selection, x: float, y: float) -> str:
    plot = rank_plot(comparison, selection)
    distances = np.hypot(plot.x.positions - x, plot.y.positions - y)
    return comparison.dataset.triplets[int(np.where(comparison.shared, distances, np.inf).argmin())].id
