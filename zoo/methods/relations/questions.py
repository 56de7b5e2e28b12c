"""Chooses the question whose answer is expected to say most about which of the candidates is the room."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, softmax

from zoo.methods.relations.facts import ABSENT, MANY, MISTAKE, NOTHING, YES, FactTable, Topic
from zoo.rooms.dialogue import Question
from zoo.rooms.names import countable, indefinite, plural

CANDIDATES = 40
TEMPERATURE = 1.2  # the scores are somewhat surer than they should be
SHOWN = 8  # candidates that the reason speaks of
LEAST_GAIN = 0.005  # nats
ANYTHING_ELSE = Question(
    "What else do you remember about the room?",
    "No closed question separates the leading rooms any further.",
    "explore",
)


@dataclass(frozen=True)
class Option:
    topic: Topic
    gain: float  # expected information, in nats


def leading(scores: np.ndarray, count: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
    """The best rooms and the probability of each."""
    rows = np.argsort(-scores, kind="stable")[:count]
    return rows, softmax(scores[rows] / TEMPERATURE)


def options(facts: FactTable, rows: np.ndarray, belief: np.ndarray) -> list[Option]:
    """Every topic that applies to one of these rooms, with the mutual information of its answer and the room."""
    chances = facts.by_room[rows]
    columns = np.unique(chances.indices)
    if not len(columns):
        return []
    columns = columns[np.argsort(facts.topic_of[columns], kind="stable")]
    topics, starts, sizes = np.unique(facts.topic_of[columns], return_index=True, return_counts=True)
    truthful = chances[:, columns].toarray()
    absent = np.add.reduceat(truthful, starts, axis=1) == 0
    guess = MISTAKE / (sizes + 1)

    def information(answers: np.ndarray) -> np.ndarray:
        return entr(belief @ answers) - belief @ entr(answers)

    gains = np.add.reduceat(information((1 - MISTAKE) * truthful + np.repeat(guess, sizes)), starts)
    gains += information((1 - MISTAKE) * absent + guess)
    return [Option(facts.topics[topic], gain) for topic, gain in zip(topics.tolist(), gains.tolist(), strict=True)]


def best_question(
    facts: FactTable, scores: np.ndarray, settled: Collection[Topic], salience: Mapping[str, float]
) -> Question:
    """`salience` discounts things so small that a person may not have noticed them."""
    rows, belief = leading(scores)
    worth = {
        option: option.gain * salience[option.topic[1]]
        for option in options(facts, rows, belief)
        if option.topic not in settled and option.gain > LEAST_GAIN
    }
    return word(facts, max(worth, key=worth.__getitem__), rows, belief) if worth else ANYTHING_ELSE


def word(facts: FactTable, option: Option, rows: np.ndarray, belief: np.ndarray) -> Question:
    kind, name = option.topic
    likely = belief @ facts.chance(("exists", name), [YES])[rows] > 0.9
    thing, be = (name, "is") if countable(name) else (plural(name), "are" if plural(name).endswith("s") else "is")
    some, it = indefinite(name), "it" if be == "is" else "them"
    sure, unsure = {
        "exists": (f"{be.capitalize()} there {some}?",) * 2,
        "count": (f"How many {plural(name)} are there?", f"How many {plural(name)} are there, if any?"),
        "colour": (f"What colour {be} the {thing}?", f"If there {be} {some}, what colour?"),
    }.get(kind) or (
        f"What is {_PLACES[kind]} the {thing}?",
        f"If there {be} {some}, what is {_PLACES[kind]} {it}?",
    )
    return Question(sure if likely else unsure, _reason(facts, option, rows[:SHOWN]), kind, name)


_PLACES = {"beside": "next to", "on": "on", "under": "under"}


def _reason(facts: FactTable, option: Option, rows: np.ndarray) -> str:
    columns = facts.columns[option.topic]
    answers = list(columns)
    chances = facts.by_room[rows][:, list(columns.values())].toarray()
    expected = [answers[row.argmax()] if row.any() else ABSENT for row in chances]
    tally = sorted(dict.fromkeys(expected), key=expected.count, reverse=True)
    spoken = {ABSENT: f"no {option.topic[1]}", NOTHING: "nothing", str(MANY): f"{MANY} or more"}
    split = ", ".join(f"“{spoken.get(answer, answer)}” for {expected.count(answer)}" for answer in tally[:4])
    split += " and so on" * (len(tally) > 4)
    bits = option.gain / np.log(2)
    return f"Among the {len(rows)} leading rooms I expect {split}. The answer is worth about {bits:.1f} bits."
