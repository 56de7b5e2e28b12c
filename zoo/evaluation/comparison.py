"""Several entrants on one benchmark: paired scores, and their answers query by query."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from indexing.errors import InputError
from indexing.progress import notice
from zoo.datasets.dataset import Triplet
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.bootstrap import percentile_interval, resampled_means
from zoo.evaluation.entrants import Entrant
from zoo.evaluation.metrics import query_values, score, summarise
from zoo.evaluation.rankings import DEPTH, Rankings
from zoo.evaluation.selection import Selection, lowest_ranks, outcomes, rank_range, surely_within

MAX_MODELS = 4


@dataclass(frozen=True)
class Estimate:
    """A score or a difference in per cent, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Interval:
    score: Estimate
    gain: Estimate | None  # over the baseline, if their protocols are the same


@dataclass(frozen=True)
class Answer:
    model: str
    top: list[str]
    rank: str  # the target's: "3", "> 50" beyond a truncated list, "–" when it has none
    turns: Sequence[str] = ()  # of a dialogue about a room
    stale: bool = False  # a file cannot answer an edited text, so this is its answer to the original


@dataclass(frozen=True)
class Case:
    query: Triplet
    text: str
    answers: list[Answer]
    edited: bool = False

    def as_json(self) -> dict[str, Any]:
        query = self.query
        about = {"id": query.id, "text": self.text, "reference": query.reference, "targets": list(query.targets)}
        answers = {one.model: {"rank": one.rank, "top": one.top} for one in self.answers if not one.stale}
        return about | {"category": query.category, "answers": answers}


class Comparison:
    """The first entrant is the baseline, unless a call names another."""

    def __init__(
        self, benchmark: Benchmark, entrants: Sequence[Entrant], rankings: Sequence[Rankings] | None = None
    ) -> None:
        self.benchmark, self.dataset = benchmark, benchmark.dataset
        self.entrants = {entrant.name: entrant for entrant in entrants}
        if not 2 <= len(self.entrants) == len(entrants) <= MAX_MODELS:
            raise InputError(f"choose 2 to {MAX_MODELS} different models to compare, not {len(self.entrants)}")
        self.names = list(self.entrants)
        self.rankings = dict(zip(self.names, rankings or map(benchmark.rankings, entrants), strict=True))
        self.results = {name: score(self.dataset, found) for name, found in self.rankings.items()}
        self.shared = np.logical_and.reduce([found.used for found in self.rankings.values()])
        if not self.shared.any():
            raise InputError("the models have no query in common")
        if len(protocols := {result.protocol for result in self.results.values()}) > 1:
            references = {found.protocol.reference for found in self.rankings.values()}
            hint = " Some lack the reference: --reference removed takes it out of all." * (len(references) > 1)
            notice(f"These scores have {len(protocols)} different protocols, and are not set against each other.{hint}")
        self._categories = np.array([triplet.category for triplet in self.dataset.triplets])
        self._texts = [triplet.text.casefold() for triplet in self.dataset.triplets]
        self._samples: dict[str, dict[str, tuple[float, np.ndarray]]] = {}

    def pair(self, selection: Selection) -> tuple[str, str]:
        """The baseline's and the method's names."""
        for name in (selection.baseline, selection.method):
            if name and name not in self.rankings:
                raise InputError(f"{name[:80]!r} is not among the models compared: {', '.join(self.names)}")
        baseline = selection.baseline or next(name for name in self.names if name != selection.method)
        return baseline, selection.method or next(name for name in reversed(self.names) if name != baseline)

    def intervals(self, baseline: str = "") -> dict[str, dict[str, Interval]]:
        """By model and overall metric."""
        baseline, _ = self.pair(Selection(baseline=baseline))
        base, intervals = self._resampled(baseline), dict[str, dict[str, Interval]]()
        for name in self.names:
            paired = name != baseline and self.same_protocol(name, baseline)
            for metric, (value, samples) in self._resampled(name).items():
                gain = None
                if paired and metric in base:
                    gain = Estimate(value - base[metric][0], *percentile_interval(samples - base[metric][1]))
                estimate = Estimate(value, *percentile_interval(samples))
                intervals.setdefault(name, {})[metric] = Interval(estimate, gain)
        return {name: intervals.get(name, {}) for name in self.names}

    def same_protocol(self, one: str, other: str) -> bool:
        same_queries = np.array_equal(self.rankings[one].used, self.rankings[other].used)
        return same_queries and self.results[one].protocol == self.results[other].protocol

    def _resampled(self, name: str) -> dict[str, tuple[float, np.ndarray]]:
        """One seed draws the same queries for every model that answered the same ones, which pairs them."""
        if name not in self._samples:
            used, values = self.rankings[name].used, query_values(self.dataset, self.rankings[name])
            if not values:
                return {}
            table, means = np.stack(list(values.values()), axis=1), summarise(values, self._categories, used)
            samples = resampled_means(table[used], self._categories[used], self.benchmark.clusters[used])
            self._samples[name] = {metric: (means[metric], samples[:, at]) for at, metric in enumerate(values)}
        return self._samples[name]

    @cached_property
    def labels(self) -> dict[str, np.ndarray]:
        """A mask of the queries for each category and tag."""
        triplets, galleries = self.dataset.triplets, self.dataset.galleries
        names = [*(galleries if len(galleries) > 1 else ()), *sorted({tag for t in triplets for tag in t.tags})]
        return {name: np.array([name == t.category or name in t.tags for t in triplets]) for name in names}

    def found_by_tag(self, k: int) -> dict[str, dict[str, float]]:
        """For each tag, the per cent of its targets in each model's top k. A model with shorter lists is left out."""
        deep = {name: found for name, found in self.rankings.items() if found.known[self.shared].min() >= k}
        hits = {name: surely_within(found, 1, k) for name, found in deep.items()}
        tags = {tag: mask & self.shared for tag, mask in self.labels.items() if tag not in self.dataset.galleries}
        return {
            tag: {name: 100 * float(hits[name][mask].mean()) for name in hits}
            for tag, mask in tags.items()
            if mask.any()
        }

    def masks(self, selection: Selection) -> dict[str, np.ndarray]:
        """For "all" and each outcome, the queries that pass the selection's other conditions."""
        baseline, method = (self.rankings[name] for name in self.pair(selection))
        mask = self.shared & surely_within(baseline, *rank_range(selection.baseline_rank))
        mask &= surely_within(method, *rank_range(selection.method_rank))
        if selection.category:
            if selection.category not in self.labels:
                known = ", ".join(self.labels) or "none"
                raise InputError(f"{self.dataset} has no category {selection.category[:80]!r}; it has {known}")
            mask &= self.labels[selection.category]
        if words := set(selection.text.casefold().split()):
            matching = np.logical_and.reduce([[word in text for text in self._texts] for word in words])
            matching[self.benchmark.rows.get(selection.text.strip(), [])] = True
            mask &= matching
        split = outcomes(baseline, method, selection.k)
        return {"all": mask} | {name: mask & found & self.dataset.labelled for name, found in split.items()}

    def counts(self, selection: Selection) -> dict[str, int]:
        return {outcome: int(mask.sum()) for outcome, mask in self.masks(selection).items()}

    def rows(self, selection: Selection) -> np.ndarray:
        rows = np.flatnonzero(self.masks(selection)[selection.outcome])
        if selection.order == "benchmark":
            return rows
        before, after = (lowest_ranks(self.rankings[name])[rows] for name in self.pair(selection))
        return rows[np.argsort(-np.abs(np.log(before / after)), kind="stable")]

    def find(self, **conditions: Any) -> list[str]:
        """The ids of the queries that meet a `Selection`'s conditions."""
        return [self.dataset.triplets[row].id for row in self.rows(Selection(**conditions))]

    def case(self, query: str, count: int = 5, text: str | None = None) -> Case:
        """Each model's first results for a query. With another `text`, live models answer that instead."""
        if not 0 < count <= DEPTH:
            raise InputError(f"a case shows 1 to {DEPTH} results, not {count}")
        row, answers = self.benchmark.row(query), []
        triplet = self.dataset.triplets[row]
        asked = triplet.text if text is None else text
        edited = asked != triplet.text
        for name, entrant in self.entrants.items():
            found, at, live = self.rankings[name], row, entrant.record is not None
            turns = self.benchmark.turns(found, row)
            if edited and live:
                found, at = self.benchmark.rank_another_text(entrant, found, row, asked), 0
            answers.append(Answer(name, found.listed(at, count), found.rank_text(at), turns, edited and not live))
        return Case(triplet, asked, answers, edited)

    def as_json(self, selection: Selection, limit: int = 10, count: int = 5, start: int = 0) -> dict[str, Any]:
        """Scores, intervals, counts of the outcomes, and `limit` of the selected queries."""
        rows, (baseline, method) = self.rows(selection), self.pair(selection)
        cases = [self.case(self.dataset.triplets[row].id, count) for row in rows[start : start + limit]]
        intervals = self.intervals(baseline)
        return {
            "baseline": baseline,
            "method": method,
            "scores": {name: result.as_json() for name, result in self.results.items()},
            "intervals": {name: {m: asdict(one) for m, one in found.items()} for name, found in intervals.items()},
            "counts": self.counts(selection),
            "queries": [case.as_json() for case in cases],
        }

    def save_figure(self, path: str | Path, queries: Sequence[str], count: int = 5) -> None:
        """Case studies as .png, .pdf or .svg."""
        from zoo.evaluation.export.figure import save_cases

        save_cases(Path(path), [self.case(query, count) for query in queries], self.benchmark)

    def save_plot(self, path: str | Path, **conditions: Any) -> None:
        """Each query's rank under the baseline against the method, as .png, .pdf or .svg."""
        from zoo.evaluation.export.plot import save_plot

        save_plot(Path(path), self, Selection(**conditions))

    def save_table(self, path: str | Path, metrics: Sequence[str] = (), reported: bool = False) -> None:
        """Scores as .csv or .tex; with `reported`, also the papers' rows for this benchmark."""
        from zoo.evaluation.export.table import save_table

        save_table(Path(path), self.results, self.dataset, metrics, reported)
