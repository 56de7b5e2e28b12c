"""IRR, IDeal's test-time dialogue, as a layer over any dual encoder. Its settings are the record's config["irr"]."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from zoo.language_model import LanguageModel, Sampling
from zoo.methods.ideal.denials import without_denials
from zoo.methods.ideal.fusion import fuse
from zoo.methods.ideal.prompts import Prompts
from zoo.methods.ideal.router import affinity_entropy, density
from zoo.methods.ideal.writers import LanguageWriter, TemplateWriter, things_named
from zoo.rooms.dialogue import Dialogue, Question, join_sentences
from zoo.rooms.model import DualEncoder
from zoo.rooms.names import everyday

# Descriptions from vague to telling, whose median entropy is the threshold when the record sets none.
_TYPICAL_TEXTS = (
    "there is a chair next to the table.",
    "a white door in the corner of the room.",
    "a trash can under the desk.",
    "there is a picture on the wall above the couch.",
    "a bed with two pillows and a lamp on the nightstand.",
    "a toilet beside a white bathtub.",
    "a microwave on the counter next to the refrigerator.",
)
_YES_OR_NO = re.compile(r"\W*(yes|yeah|yep|no|nope|none|nothing( else)?)?\W*", re.IGNORECASE)


@dataclass(frozen=True)
class IrrSettings:
    weights: Sequence[float] = (0.10, 0.35, 0.55)  # of the query, the fused answers and the summary
    newer_weight: float = 0.75  # of an answer to a probe, against the text before it
    denial_weight: float = 0.5  # of a room's likeness to a thing said not to be there
    neighbours: int = 20
    temperature: float = 0.05
    threshold: float | None = None  # the paper's β; None sets it for each gallery
    most_probes: int = 2  # in a row
    join_probes: bool = True  # people do not restate what a probe is about, so its answer is read with that text


@dataclass
class RoutedIndex:
    base: Any  # the dual encoder's own
    density: np.ndarray
    threshold: float | None


class Interactive(DualEncoder):
    """Goes before the dual encoder among a class's bases."""

    asks_questions = True
    controls = ("irr", "concatenation", "mean", "always-explore", "always-probe", "no-query", "no-fusion", "no-summary")

    @cached_property
    def irr(self) -> IrrSettings:
        return IrrSettings(**self.record.config.get("irr", {}))

    @cached_property
    def writer(self) -> TemplateWriter:
        return TemplateWriter(Prompts())

    def use_language_model(self, model: LanguageModel | None, prompts: Path | None = None, seed: int = 0) -> bool:
        files = Prompts(prompts)
        self.writer = LanguageWriter(files, model, replace(Sampling(), seed=seed)) if model else TemplateWriter(files)
        return True

    def build_index(self, encoded: Sequence[Any]) -> RoutedIndex:
        base = super().build_index(encoded)
        return RoutedIndex(base, density(self.room_vectors(base), self.irr.neighbours), self.irr.threshold)

    def prepare(self, dialogues: Sequence[Dialogue], index: RoutedIndex, asking: bool = False) -> None:
        super().prepare(dialogues, index.base)
        if not isinstance(self.writer, LanguageWriter):
            return
        if not asking:
            if self.control not in ("concatenation", "mean", "no-summary"):
                rests = (without_denials(_informative(dialogue))[0] for dialogue in dialogues)
                self.writer.summaries([rest for rest in map(_informative, filter(None, rests)) if rest.turns])
        else:
            self.writer.probes([_informative(dialogue) for dialogue in dialogues if self._route(dialogue, index)[0]])

    def score(self, dialogue: Dialogue, index: RoutedIndex) -> np.ndarray:
        rest, denied = without_denials(_informative(dialogue))
        penalty = sum(self.score_text(f"there is a {thing}", index.base) for thing in denied)
        scores = self._predict(_informative(rest), index) if rest else np.zeros(len(index.density))
        return scores - self.irr.denial_weight * penalty

    def _predict(self, dialogue: Dialogue, index: RoutedIndex) -> np.ndarray:
        if not dialogue.turns or self.control == "concatenation":
            return self.score_text(dialogue.joined, index.base)
        texts = dialogue.texts
        if self.control == "mean":
            mean = self.encode_texts(texts).mean(0)
            return self.score_vector(mean / np.linalg.norm(mean), index.base)
        summaries = [] if self.control == "no-summary" else self.writer.summaries([dialogue])
        predictions = {
            "no-query": lambda: self.score_text(dialogue.text, index.base),
            "no-fusion": lambda: self.score_vector(self._fused(dialogue, summaries), index.base),
            "no-summary": lambda: self.score_text(summaries[0], index.base),
        }
        kept = [
            (w, p) for w, (off, p) in zip(self.irr.weights, predictions.items(), strict=True) if off != self.control
        ]
        return np.sum([weight * predict() for weight, predict in kept], axis=0) / sum(weight for weight, _ in kept)

    def ask(self, dialogue: Dialogue, index: RoutedIndex) -> Question:
        probing, reason = self._route(dialogue, index)
        if not probing:
            return Question(self.writer.exploring(dialogue), reason, "explore")
        subject = everyday(next(iter(things_named(dialogue.texts[-1])), ""))
        return Question(self.writer.probes([_informative(dialogue)])[0], reason, "probe", subject)

    def _fused(self, dialogue: Dialogue, needed_next: Sequence[str]) -> np.ndarray:
        """`needed_next` joins the batch: the encoder remembers it, and one batch costs less than two."""
        texts = dialogue.texts
        probed = [turn.question is not None and turn.question.kind == "probe" for turn in dialogue.turns]
        answers = [
            join_sentences(texts[i : i + 2]) if follows and self.irr.join_probes else texts[i + 1]
            for i, follows in enumerate(probed)
        ]
        vectors = self.encode_texts([dialogue.text, *answers, *needed_next])
        return fuse(vectors[1 : len(texts)], probed, vectors[0], self.irr.newer_weight)

    def _route(self, dialogue: Dialogue, index: RoutedIndex) -> tuple[bool, str]:
        """Whether to probe rather than explore, and why."""
        if self.control in ("always-explore", "always-probe"):
            return self.control == "always-probe", f"The control {self.control} is on."
        if dialogue.turns and not _says_something(dialogue.turns[-1].said):
            return False, "You could not add to that, so I am moving on."
        recent = [turn.question and turn.question.kind for turn in dialogue.turns[-self.irr.most_probes :]]
        if recent.count("probe") == self.irr.most_probes:
            return False, f"I have asked for detail {self.irr.most_probes} times running, so I am moving on."
        if index.threshold is None:
            index.threshold = float(np.median([self._entropy(text, index) for text in _TYPICAL_TEXTS]))
        entropy = self._entropy(dialogue.texts[-1], index)
        measure = f"(entropy {entropy:.2f}, threshold {index.threshold:.2f})"
        if entropy > index.threshold:
            return True, f"What you last said fits many rooms about equally {measure}, so I am asking for detail."
        return False, f"What you last said already favours a few rooms {measure}, so I am asking for something new."

    def _entropy(self, text: str, index: RoutedIndex) -> float:
        scores = self.score_text(text, index.base)
        return affinity_entropy(scores, index.density, self.irr.neighbours, self.irr.temperature)


def _says_something(answer: str) -> bool:
    return not _YES_OR_NO.fullmatch(answer)


def _informative(dialogue: Dialogue) -> Dialogue:
    """Without the turns that describe nothing: "don't know", or a bare yes or no."""
    return Dialogue(dialogue.text, tuple(turn for turn in dialogue.turns if _says_something(turn.said)))
