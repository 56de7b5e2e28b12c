"""A conversation about a room, as immutable plain data: cheap to keep per visitor, to pickle and to undo."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from indexing.errors import InputError

MAX_CHARACTERS = 4000  # of one description or answer
MAX_TURNS = 50

_DONT_KNOW = re.compile(
    r"\b(?:(?:do ?n[o']?t|can ?n?[o']?t|could ?n[o']?t|did ?n[o']?t)(?: really| quite)?"
    r" (?:know|remember|recall|say|tell|notice)|not (?:really |quite |too )?(?:sure|certain)|no (?:idea|clue)"
    r"|dunno|idk|unsure|i forg[eo]t|who knows|hard to say)\b|^\W*(?:skip|pass|unknown|maybe|perhaps|\?+)\W*$",
    re.IGNORECASE,
)
_COURTESY = re.compile(r"\W*(?:(?:sorry|hm+|um+|well|honestly)\b\W*)+", re.IGNORECASE)
_CLAUSE_END = re.compile(r"(?<=[.;!?,])\s+|\s+(?=but\b)")


@dataclass(frozen=True, slots=True)
class Question:
    """What a model asks next. `kind` and `subject` let it read a short reply such as "two" or "no"."""

    text: str
    reason: str  # why this question, in a sentence for the visitor
    kind: str  # IDeal: probe or explore. relations: exists, count, colour, beside, on, under or explore
    subject: str = ""  # the object asked about


@dataclass(frozen=True, slots=True)
class Turn:
    answer: str
    question: Question | None = None  # None for a further description that nobody asked for

    @property
    def said(self) -> str:
        """The answer without its "I don't know" clauses; empty if that was all of it."""
        return without_doubts(self.answer)


@dataclass(frozen=True, slots=True)
class Dialogue:
    """The first description and every turn since."""

    text: str
    turns: tuple[Turn, ...] = ()

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError("the description of the room is empty")
        if len(self.turns) > MAX_TURNS:
            raise InputError(f"a dialogue holds at most {MAX_TURNS} answers")
        longest = max(len(text) for text in (self.text, *(turn.answer for turn in self.turns)))
        if longest > MAX_CHARACTERS:
            raise InputError(f"a description holds at most {MAX_CHARACTERS:,} characters, not {longest:,}")

    @classmethod
    def of(cls, text: str, descriptions: Iterable[str] = ()) -> "Dialogue":
        """A text and further free descriptions."""
        return cls(text, tuple(Turn(description) for description in descriptions))

    def reply(self, answer: str, question: Question | None = None) -> "Dialogue":
        return Dialogue(self.text, (*self.turns, Turn(answer, question)))

    def undo(self) -> "Dialogue":
        return Dialogue(self.text, self.turns[:-1])

    @property
    def texts(self) -> list[str]:
        """Everything informative that the visitor wrote, in order."""
        return [self.text, *(said for turn in self.turns if (said := turn.said))]

    @property
    def joined(self) -> str:
        """All of `texts` as one passage, which is what a model without a dialogue ranks by."""
        return join_sentences(self.texts)


def without_doubts(text: str) -> str:
    """Of "a window? not sure, but there is a bed I can't recall the colour of", "but there is a bed I" is left."""
    kept: list[str] = []
    for clause in _CLAUSE_END.split(text.replace("\u2019", "'").strip()):
        if not (doubt := _DONT_KNOW.search(clause)):
            kept.append(clause)
            continue
        if kept and kept[-1].endswith("?"):
            kept.pop()
        before = clause[: doubt.start()]
        if len(before.split()) > 4 and not re.search(r"\b(?:if|whether)\b", before, re.IGNORECASE):
            kept.append(before.strip())
    said = " ".join(kept)
    return "" if _COURTESY.fullmatch(said) else said


def join_sentences(texts: Iterable[str]) -> str:
    stripped = [text.strip() for text in texts if text.strip()]
    return " ".join(text if text[-1] in ".!?" else f"{text}." for text in stripped)


def split_sentences(text: str) -> list[str]:
    pieces = re.split(r"(?<=[!?;\n])|(?<=\.)(?!\d)", text)
    return [sentence for piece in pieces if re.search(r"\w", sentence := piece.strip())]
