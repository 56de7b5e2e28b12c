"""A Matplotlib figure that is saved with real text, in which users' text stays text."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from indexing.cache import atomic_path
from indexing.errors import InputError
from indexing.progress import notice

FORMATS = (".png", ".pdf", ".svg")
INK, GREY, RULE = "#111827", "#6b7280", "#d1d5db"
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
GREEN, RED, BLUE = "#009e73", "#d55e00", "#0072b2"
_DPI = 300
_FALLBACKS = ("Noto Sans CJK SC", "Droid Sans Fallback", "WenQuanYi Zen Hei", "Microsoft YaHei", "Arial Unicode MS")
_drawing = threading.Lock()  # Matplotlib's settings are global


@contextmanager
def canvas(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of this size in inches, saved when the block ends."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot write {path.name}: a figure is {', '.join(FORMATS)}")
    with _drawing, matplotlib.rc_context(_settings()), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(width, height), dpi=_DPI, facecolor="white")
        yield figure
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=_DPI)
    if any("missing from font" in str(warning.message) for warning in caught):
        notice(f"{path.name}: no installed font has some of its characters; install Noto Sans CJK, or use .svg")


def printable(text: str) -> str:
    """One line without control characters, which neither XML nor LaTeX allows."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed), "sans-serif"],
        "font.size": 7,
        "text.color": INK,
        "text.parse_math": False,
        "text.usetex": False,
        "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3
        "svg.fonttype": "none",
        "savefig.bbox": "standard",
        "image.composite_image": False,
    }
