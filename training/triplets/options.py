"""What a user can choose about generated triplets. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

from indexing.errors import InputError

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
VOCABULARY = "vocabulary"
SUM = "sum.siglip2"

Window = tuple[int, int] | tuple[float, float]  # ranks, or fractions of the pool


@dataclass(frozen=True, kw_only=True)
class TripletOptions:
    """The defaults are the paper's for CIRR, with a smaller captioner and the window as fractions."""

    captions: str | None = None  # a file of captions or a table, in place of a captioner
    columns: tuple[str, ...] = ()  # those of that table, or of the gallery, which describe a picture
    captioner: str | None = None  # by default the gallery's titles if it has any, else SmolVLM
    words: int = 10
    model: str = SUM  # whose backbone measures similarity and scores the vocabulary
    window: Window | None = (0.4, 0.8)  # with none, any other picture can be the target
    edits: bool = False  # pair look-alikes that differ in one trait, and name only that
    references: Literal["all", "annotated"] = "all"
    per_reference: int = 1
    keep: int | None = None
    templates: tuple[int, ...] = (0, 1)
    language_model: str | None = None
    rewrite: Literal["rewrite", "restyle"] = "rewrite"
    seed: int = 42
    batch_size: int = 8
    device: str | None = None

    def __post_init__(self) -> None:
        if self.captioner and (self.captions or self.columns):
            raise InputError("give either --captioner or existing captions (--captions, --column), not both")
        if not self.templates or not set(self.templates) <= {0, 1, 2}:
            raise InputError("a template is 0, 1 or 2")


def parse_window(text: str) -> Window | None:
    """`10000:20000`, `0.4:0.8` or `none`."""
    if text.lower() == "none":
        return None
    number = float if "." in text else int
    try:
        start, end = map(number, text.split(":"))
    except ValueError:
        start = end = 0
    if not 0 <= start < end or (number is float and end > 1):
        raise InputError(f"the window is two rising ranks (10000:20000) or fractions (0.4:0.8), or none; not {text!r}")
    return start, end
