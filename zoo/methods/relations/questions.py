"""Chooses the question whose answer is expected to say most about which of the candidates is the room."""

from collections.abc import Collection
from random import Random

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


def leading(scores: np.ndarray, count: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
    """The best rooms and the probability of each."""
    rows = np.argsort(-scores, kind="stable")[:count]
    return rows, softmax(scores[rows] / TEMPERATURE)


def information(facts: FactTable, rows: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """For each topic, the mutual information in nats of its answer, which may be wrong, and the room."""
    chances = facts.by_room[rows].tocoo()
    topic, weight = facts.topic_of[chances.col], belief[chances.row]
    columns, column = np.unique(chances.col, return_inverse=True)

    def by_topic(topics: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(topics, values, len(facts.topics))

    guess = MISTAKE / (by_topic(facts.topic_of[columns], np.ones(len(columns))) + 1)

    def entropy(topics: np.ndarray | slice, truthful: np.ndarray | float) -> np.ndarray:
        """An answer's term, less that of an impossible answer, so that the table's zeros add nothing."""
        return entr((1 - MISTAKE) * truthful + guess[topics]) - entr(guess[topics])

    absent, every = (1 - by_topic(topic, weight * chances.data)).clip(0), slice(None)
    before = by_topic(
        facts.topic_of[columns], entropy(facts.topic_of[columns], np.bincount(column, weight * chances.data))
    )
    given_the_room = by_topic(topic, weight * entropy(topic, chances.data))
    return before + entropy(every, absent) - given_the_room - absent * entropy(every, 1.0)


def best_question(facts: FactTable, scores: np.ndarray, settled: Collection[Topic], salience: np.ndarray) -> Question:
    """`salience` discounts the topics that a person is less likely to recall."""
    rows, belief = leading(scores)
    gains = information(facts, rows, belief)
    useful = np.flatnonzero(gains > LEAST_GAIN)
    for best in useful[np.argsort(-(gains * salience)[useful], kind="stable")]:
        if facts.topics[best] not in settled:
            return word(facts, facts.topics[best], gains[best], rows, belief)
    return ANYTHING_ELSE


def random_question(facts: FactTable, scores: np.ndarray, settled: Collection[Topic], rng: Random) -> Question:
    """The control: any unsettled question that applies to one of the ten leading rooms."""
    rows, belief = leading(scores, 10)
    applicable = np.unique(facts.topic_of[facts.by_room[rows].indices]).tolist()
    if not (unasked := [topic for topic in applicable if facts.topics[topic] not in settled]):
        return ANYTHING_ELSE
    chosen = rng.choice(unasked)
    return word(facts, facts.topics[chosen], information(facts, rows, belief)[chosen], rows, belief)


def word(facts: FactTable, topic: Topic, gain: float, rows: np.ndarray, belief: np.ndarray) -> Question:
    kind, name = topic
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
    return Question(sure if likely else unsure, _reason(facts, topic, gain, rows[:SHOWN]), kind, name)


_PLACES = {"beside": "next to", "on": "on", "under": "under"}


def _reason(facts: FactTable, topic: Topic, gain: float, rows: np.ndarray) -> str:
    columns = facts.columns[topic]
    answers = list(columns)
    chances = facts.by_room[rows][:, list(columns.values())].toarray()
    expected = [answers[row.argmax()] if row.any() else ABSENT for row in chances]
    tally = sorted(dict.fromkeys(expected), key=expected.count, reverse=True)
    spoken = {ABSENT: f"no {topic[1]}", NOTHING: "nothing", str(MANY): f"{MANY} or more"}
    split = ", ".join(f"“{spoken.get(answer, answer)}” for {expected.count(answer)}" for answer in tally[:4])
    split += " and so on" * (len(tally) > 4)
    bits = gain / np.log(2)
    return f"Among the {len(rows)} leading rooms I expect {split}. The answer is worth about {bits:.1f} bits."
