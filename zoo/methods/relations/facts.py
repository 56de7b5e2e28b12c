"""What someone who has seen a room would answer to each question that can be asked about it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from zoo.rooms.names import COLOURS, UNREMARKABLE, countable, everyday
from zoo.rooms.objects import ObjectTable

Topic = tuple[str, str]  # a question's kind and subject
Facts = dict[Topic, dict[str, float]]  # the probability of each answer; a room without the subject has no entry

ABSENT, NOTHING, YES = "<absent>", "<nothing>", "yes"
MANY = 8  # counts from here up are one answer
MISTAKE = 0.15  # how often an answer is taken to be wrong
_COLOURLESS = ("window", "mirror")


def room_facts(table: ObjectTable, colours: np.ndarray) -> Facts:
    """`colours` is (objects, COLOURS): how likely each object is to be called by each."""
    names = [everyday(label) for label in table.labels]
    members: dict[str, list[int]] = defaultdict(list)
    for i, name in enumerate(names):
        if name not in UNREMARKABLE:
            members[name].append(i)
    if not members:
        return {}
    subjects = list(members)
    mean = np.zeros((len(subjects), len(names)))  # averages over each name's objects
    for row, objects in enumerate(members.values()):
        mean[row, objects] = 1 / len(objects)
    facts: Facts = {}
    for name, objects in members.items():
        facts["exists", name] = {YES: 1.0}
        if countable(name):
            facts["count", name] = _counted(len(objects))
    for name, odds in zip(subjects, (mean @ colours).tolist(), strict=True):
        if name not in _COLOURLESS:
            facts["colour", name] = _likely(COLOURS, odds)
    answers = [*subjects, NOTHING]
    for kind, strength in _neighbours(table).items():
        linked = (mean > 0) @ strength @ (mean > 0).T
        np.fill_diagonal(linked, 0)
        linked = np.column_stack([np.minimum(linked, 1.5), 0.05 + np.maximum(0, 1 - 2 * linked.sum(1))])
        for name, odds in zip(subjects, (linked / linked.sum(1, keepdims=True)).tolist(), strict=True):
            facts[kind, name] = _likely(answers, odds)
    return facts


def _likely(answers: Sequence[str], odds: list[float]) -> dict[str, float]:
    least = min(0.01, max(odds))
    kept = {answer: p for answer, p in zip(answers, odds, strict=True) if p >= least}
    total = sum(kept.values())
    return {answer: p / total for answer, p in kept.items()}


def _counted(count: int) -> dict[str, float]:
    """People miscount, the more so the more there are."""
    doubt = min(0.04 * count, 0.2)
    odds: dict[str, float] = defaultdict(float)
    for said, p in ((count - 1, doubt), (count, 1 - 2 * doubt), (count + 1, doubt)):
        odds[str(min(max(said, 1), MANY))] += p
    return dict(odds)


def _neighbours(table: ObjectTable) -> dict[str, np.ndarray]:
    """For each kind of question, how well object j answers it about object i, from 0 to 1."""
    gaps, height, half = table.gaps(), table.boxes[:, 2], table.boxes[:, 3:6]
    apart = np.hypot(*gaps[..., :2].clip(0).transpose(2, 0, 1))
    shared = np.minimum(-gaps[..., :2], 2 * np.minimum(half[:, None, :2], half[:, :2])).clip(0).prod(2) / 4
    area = half[:, :2].prod(1)
    covered = np.clip(3 * shared / area - 0.6, 0, 1)  # how much of j stands within i's outline
    rise = height - height[:, None]
    on = covered * (rise > 0) * (gaps[..., 2] < 0.2) * (area < area[:, None])
    on *= height - half[:, 2] > (height - half[:, 2])[:, None] + 0.15
    stacked = np.maximum(on, on.T)
    beside = np.clip((0.7 - apart) / 0.5, 0, 1) * np.clip(1 - gaps[..., 2] / 0.3, 0, 1) * (1 - 0.8 * stacked)
    under = np.clip(1 - apart / 0.2, 0, 1) * np.clip((0.2 + gaps[..., 2]) / 0.15, 0, 1) * (rise < 0)
    return {"beside": beside, "on": on, "under": np.maximum(under, on.T)}


class FactTable:
    """Every room's facts as one sparse matrix: a row a room, a column an answer to a topic."""

    def __init__(self, rooms: Sequence[Facts]) -> None:
        self.columns: dict[Topic, dict[str, int]] = {}
        topics: dict[Topic, int] = {}
        topic_of: list[int] = []
        values: list[float] = []
        cells, ends = [], [0]
        for facts in rooms:
            for topic, odds in facts.items():
                columns = self.columns.setdefault(topic, {})
                for answer in [answer for answer in odds if answer not in columns]:
                    columns[answer] = len(topic_of)
                    topic_of.append(topics.setdefault(topic, len(topics)))
                cells += [columns[answer] for answer in odds]
                values += odds.values()
            ends.append(len(cells))
        self.topics, self.topic_of = list(topics), np.array(topic_of, dtype=int)
        self.by_room = sparse.csr_array((values, cells, ends), shape=(len(rooms), len(topic_of)), dtype=np.float32)
        self.by_answer = self.by_room.tocsc()

    def chance(self, topic: Topic, answers: Iterable[str]) -> np.ndarray:
        """For each room, the probability of a truthful answer being one of these."""
        columns, answers = self.columns.get(topic, {}), set(answers)
        chance = self.by_answer[:, sorted(columns[answer] for answer in answers & columns.keys())].sum(1)
        return chance + 1 - self.chance(("exists", topic[1]), [YES]) if ABSENT in answers else chance

    def evidence(self, topic: Topic, answers: Iterable[str]) -> np.ndarray:
        """The log likelihood ratio of an answer for each room. It has a floor, so no mistake rules a room out."""
        chance = self.chance(topic, answers)
        guess = 0.5 * chance.mean() + 0.5 / (len(self.columns.get(topic, ())) + 1)
        return np.log((1 - MISTAKE) * chance / guess + MISTAKE)
