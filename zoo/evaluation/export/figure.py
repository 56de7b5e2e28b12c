"""Case studies as a figure: the query on the left, a row of results for each model, the target framed."""

import textwrap
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from indexing.errors import InputError
from indexing.progress import notice
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.comparison import Answer, Case
from zoo.evaluation.export.canvas import GREEN, GREY, INK, RULE, canvas, printable

MAX_CASES, MAX_RESULTS = 12, 20
# Inches. With five results the figure is about as wide as a two-column page's text.
_CELL, _GAP, _QUERY, _NAME, _RANK, _MARGIN, _HEADER, _BETWEEN = 0.64, 0.05, 1.55, 1.15, 0.6, 0.05, 0.2, 0.16
_REFERENCE, _LINE = 0.8, 0.125
_TEXT_WIDTH, _MAX_LINES, _PIXELS = 26, 40, 256


def save_cases(path: Path, cases: Sequence[Case], benchmark: Benchmark) -> None:
    count = max((len(answer.top) for case in cases for answer in case.answers), default=0)
    if not 0 < len(cases) <= MAX_CASES or count > MAX_RESULTS:
        raise InputError(f"a figure holds 1 to {MAX_CASES} queries with up to {MAX_RESULTS} results each")
    texts = [_lines(case) for case in cases]
    heights = [max(_rows_height(case), _query_height(case, text)) for case, text in zip(cases, texts, strict=True)]
    results = _MARGIN + _QUERY + _NAME
    ranks = results + count * (_CELL + _GAP)
    width = ranks + _RANK * benchmark.dataset.labelled + _MARGIN
    height = _HEADER + sum(heights) + _BETWEEN * len(cases)
    with canvas(path, width, height) as figure:
        sheet, top = _Sheet(figure, benchmark, height), _HEADER
        others = any(set(case.query.targets[1:]) & set(answer.top) for case in cases for answer in case.answers)
        heading = f"Top {count} results" + " (dashed: also correct)" * (others and count > 2)
        titles = {_MARGIN + _QUERY / 2: "Query", (results + ranks) / 2: heading}
        for x, title in (titles | ({ranks + _RANK / 2: "Target rank"} if benchmark.dataset.labelled else {})).items():
            sheet.text(x, _HEADER / 2, title, color=GREY, size=6.5)
        for case, text, tall in zip(cases, texts, heights, strict=True):
            sheet.rule(top, _MARGIN, width - _MARGIN)
            top += _BETWEEN / 2
            _draw_query(sheet, case, text, top + (tall - _query_height(case, text)) / 2)
            for number, answer in enumerate(case.answers):
                y = top + (tall - _rows_height(case)) / 2 + number * (_CELL + _GAP)
                _draw_answer(sheet, case, answer, results, ranks, y)
            top += tall + _BETWEEN / 2


def _lines(case: Case) -> list[str]:
    lines = textwrap.wrap(f"“{printable(case.text)}”", _TEXT_WIDTH)
    if turns := len(case.answers[-1].turns):
        lines.append(f"and {turns} more answer{'s' * (turns > 1)}")
    if len(lines) > _MAX_LINES:
        notice(f"The text of query {case.query.id} was cut to {_MAX_LINES} lines in the figure")
        return [*lines[: _MAX_LINES - 1], "…"]
    return lines


def _rows_height(case: Case) -> float:
    return len(case.answers) * (_CELL + _GAP) - _GAP


def _query_height(case: Case, lines: list[str]) -> float:
    return _REFERENCE + (len(lines) + 1) * _LINE


def _draw_query(sheet: "_Sheet", case: Case, lines: list[str], top: float) -> None:
    pictures = [(case.query.reference, "Reference"), (next(iter(case.query.targets), ""), "Target")]
    pictures = [(item, role) for item, role in pictures if item]
    side, middle = _REFERENCE - _LINE, _MARGIN + _QUERY / 2
    for number, (item, role) in enumerate(pictures):
        x = middle + (number - len(pictures) / 2) * (side + _GAP) + _GAP / 2
        sheet.picture(item, x, top, side, "solid" if role == "Target" else None)
        sheet.text(x + side / 2, top + side + _LINE / 1.5, role, color=GREY, size=6)
    for number, line in enumerate(lines):
        sheet.text(middle, top + _REFERENCE + (number + 1) * _LINE, line, style="italic")


def _draw_answer(sheet: "_Sheet", case: Case, answer: Answer, results: float, ranks: float, y: float) -> None:
    name = "\n".join(textwrap.wrap(printable(answer.model), 21, max_lines=4, placeholder="…"))
    sheet.text(results - 1.5 * _GAP, y + _CELL / 2, name, ha="right", size=6.5)
    targets = case.query.targets
    for place, item in enumerate(answer.top):
        frame = None if item not in targets else "solid" if item == targets[0] else "dashed"
        sheet.picture(item, results + place * (_CELL + _GAP), y, _CELL, frame)
    if targets:
        shown = targets[0] in answer.top
        style: dict[str, Any] = {"color": GREEN if shown else INK, "weight": "bold" if shown else "normal"}
        sheet.text(ranks + _RANK / 2, y + _CELL / 2, answer.rank, size=9, **style)


class _Sheet:
    """Draws in inches from the top left. It uses no Axes, each of which would cost milliseconds."""

    def __init__(self, figure: Figure, benchmark: Benchmark, height: float) -> None:
        self.figure, self.height = figure, height
        self.inches = Affine2D().scale(1, -1).translate(0, height) + figure.dpi_scale_trans
        self.load = cache(lambda item: benchmark.picture(item, _PIXELS))

    def text(self, x: float, y: float, text: str, ha: str = "center", **style: Any) -> None:
        self.figure.text(x, y, text, transform=self.inches, ha=ha, va="center", **style)

    def rule(self, y: float, left: float, right: float) -> None:
        self.figure.add_artist(Line2D([left, right], [y, y], transform=self.inches, color=RULE, linewidth=0.6))

    def picture(self, item: str, x: float, y: float, side: float, frame: str | None) -> None:
        if (picture := self.load(item)) is None:
            label = "\n".join(textwrap.wrap(printable(item), 12, max_lines=5, placeholder="…"))
            self.text(x + side / 2, y + side / 2, label, color=GREY, size=5.5)
        else:
            wide, tall = np.array(picture.size) * side / max(picture.size)
            box = Bbox.from_bounds(x + (side - wide) / 2, self.height - y - (side + tall) / 2, wide, tall)
            image = BboxImage(TransformedBbox(box, self.figure.dpi_scale_trans), data=np.asarray(picture))
            self.figure.add_artist(image)
        edge: dict[str, Any] = {"edgecolor": GREEN, "linewidth": 1.8, "linestyle": frame}
        edge = edge if frame else {"edgecolor": RULE, "linewidth": 0.4}
        self.figure.add_artist(Rectangle((x, y), side, side, transform=self.inches, fill=False, zorder=3, **edge))
