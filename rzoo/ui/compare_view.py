"""All that a visitor has chosen in the Compare tab. It is also the link, so the server keeps no state."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any
from urllib.parse import parse_qs, urlencode

from indexing.errors import InputError
from indexing.progress import notice
from zoo.evaluation.comparison import Comparison
from zoo.evaluation.selection import Selection

MAX_PINS = 12
MAX_FILTER_CHARACTERS = 200


@dataclass(frozen=True)
class View:
    benchmark: str = ""
    models: tuple[str, ...] = ()
    selection: Selection = field(default_factory=Selection)
    page: int = 1
    pins: tuple[str, ...] = ()
    uploads: tuple[str, ...] = ()  # the visitor's files, chosen or not
    drawn: bool = False  # whether the page shows these models' scores yet

    def __post_init__(self) -> None:
        if len(self.pins) > MAX_PINS:
            raise InputError(f"A figure holds at most {MAX_PINS} queries: unpin one first.")
        if len(self.selection.text) > MAX_FILTER_CHARACTERS:
            raise InputError(f"A text filter has at most {MAX_FILTER_CHARACTERS} characters.")

    def selecting(self, **conditions: Any) -> "View":
        return replace(self, selection=replace(self.selection, **conditions), page=1)

    def within(self, comparison: Comparison) -> "View":
        """Without what an old or mistyped link names and the comparison lacks."""
        known = {"category": comparison.labels, "baseline": comparison.names, "method": comparison.names}
        chosen = {name: value for name in known if (value := getattr(self.selection, name))}
        unknown = {name: value for name, value in chosen.items() if value not in known[name]}
        pins = tuple(pin for pin in self.pins if pin in comparison.benchmark.rows)
        for absent in (*unknown.values(), *(pin for pin in self.pins if pin not in pins)):
            notice(f"The link names {absent[:80]!r}, which is not in this comparison.")
        cleared: dict[str, Any] = dict.fromkeys(unknown, "")
        return replace(self, selection=replace(self.selection, **cleared), pins=pins)

    def as_query(self) -> str:
        defaults = asdict(Selection())
        changed = {name: value for name, value in asdict(self.selection).items() if value != defaults[name]}
        # Gradio takes `page` in an address for itself.
        places = {"p": self.page if self.page > 1 else (), "pin": self.pins, "upload": self.uploads}
        places |= {"drawn": 1} if self.drawn else {}
        chosen = {"tab": "compare", "benchmark": self.benchmark or (), "model": self.models}
        return urlencode(chosen | changed | places, doseq=True)

    @property
    def link(self) -> str:
        """Without the uploads that are not on show."""
        return f"?{replace(self, uploads=(), drawn=False).as_query()}"

    @staticmethod
    def from_query(query: str) -> "View":
        given = parse_qs(query)
        last: dict[str, Any] = {name: values[-1] for name, values in given.items()}
        conditions = {option.name: last[option.name] for option in fields(Selection) if option.name in last}
        conditions["k"] = whole_number(last.get("k", Selection.k))
        selection = Selection(**conditions)
        models, pins, uploads = (tuple(dict.fromkeys(given.get(name, ()))) for name in ("model", "pin", "upload"))
        page = whole_number(last.get("p", 1))
        return View(last.get("benchmark", ""), models, selection, page, pins, uploads, "drawn" in last)


def whole_number(value: Any) -> int:
    try:
        return int(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Expected a whole number, not {str(value)[:20]!r}.") from error
