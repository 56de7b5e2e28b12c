"""A benchmark of rooms in the shape of the others: each query is a description, and its target is a room."""

import io
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from indexing.digests import digest_of
from indexing.errors import InputError
from zoo.datasets import checked_root
from zoo.datasets.dataset import ALL, Dataset, Protocol, Triplet
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.entrants import Entrant, contents
from zoo.evaluation.rankings import DEPTH, WHOLE, Rankings, rank_by_scores
from zoo.evaluation.rooms import RoomOptions, evaluate_rooms, room_queries
from zoo.rooms.dialogue import Dialogue, Turn
from zoo.rooms.retriever import RoomRetriever

_RECALLS = ("R@1", "R@5", "R@10")
_TURNS = TypeAdapter(tuple[Turn, ...])


class RoomBenchmark(Benchmark):
    kinds = ("objects", "views")

    def __init__(self, name: str, root: str | Path | None, split: str, options: dict[str, Any]) -> None:
        self._where = name, checked_root(name, root), split
        self._options = _parsed(name, options)
        self._asked = asked = room_queries(*self._where, self._options)
        self.rooms = asked.gallery
        rows = zip(asked.ids, asked.queries, asked.groups, strict=True)
        triplets = [Triplet(key, "", (text,), (room,)) for key, text, room in rows]
        protocol = Protocol("", recall_at=(1, 5, 10), rsum=_RECALLS, headline=(*_RECALLS, "Rsum"), note=asked.protocol)
        super().__init__(Dataset(name, split, triplets, {ALL: self.rooms.ids}, Path, protocol))
        self._retrievers: dict[Any, RoomRetriever] = {}

    @cached_property
    def fingerprint(self) -> str:
        files = [self._options.prompts, self._options.memory, *(room.scan for room in self.rooms)]
        inputs = repr((self._options, self.rooms.rooms, self._asked.descriptions))
        return digest_of(self.dataset.fingerprint, inputs, contents([path for path in files if path]))

    @property
    def cacheable(self) -> bool:
        """What a language model answers also depends on files and servers that we cannot see."""
        return not self._options.language_model

    @property
    def default_models(self) -> list[str]:
        labelled = ["bm25.objects", "roma.objects", "ideal.objects", "relations.objects"]
        return labelled if self.rooms.labelled else ["views.siglip2", "ideal.views"]

    @property
    def clusters(self) -> np.ndarray:
        """A room's ten descriptions succeed and fail together, so rooms are resampled."""
        return np.array([self.rooms.positions[room] for room in self._asked.groups])

    @property
    def credit(self) -> str:
        return ""

    def rank_live(self, entrant: Entrant) -> Rankings:
        if entrant.options:
            raise InputError("models of rooms take no --option")
        found = evaluate_rooms(*self._where, entrant.model, replace(self._options, device=entrant.device))
        count = len(found.ids)
        top = np.full((count, DEPTH), -1, np.int32)
        top[:, : len(found.top[0])] = [[self.dataset.positions[room] for room in best[:DEPTH]] for best in found.top]
        details = {
            "metrics": found.metrics,
            "note": found.note,
            "turns": [[asdict(turn) for turn in dialogue.turns] for dialogue in found.dialogues],
        }
        used, known = np.ones(count, bool), np.full(count, WHOLE)
        return Rankings(self.dataset.ids, top, found.ranks, used, top[:, :0], known, self.dataset.protocol, 0, details)

    def turns(self, rankings: Rankings, row: int) -> list[str]:
        return [
            f"{turn.question.text} {turn.answer}" if turn.question else turn.answer for turn in _turns(rankings, row)
        ]

    def rank_another_text(self, entrant: Entrant, before: Rankings, row: int, text: str) -> Rankings:
        """The first description changes; the questions and answers after it stay."""
        if self._options.control or self._options.language_model:
            raise InputError("a text cannot be edited under a control or a language model")
        if (model := entrant.model) not in self._retrievers:
            self._retrievers[model] = RoomRetriever(model, self.rooms)
        scores = self._retrievers[model].scores(Dialogue(text, _turns(before, row)))
        alone = replace(self.dataset, triplets=[self.dataset.triplets[row]])
        return rank_by_scores(alone, self.rooms.ids, lambda _: scores[None].astype(float), np.ones(1, bool))

    def picture(self, item: str, side: int) -> Image.Image | None:
        from indexing.rooms.drawing.cards import room_card

        with suppress(InputError):
            card = Image.open(io.BytesIO(room_card(self.rooms[item]))).convert("RGBA")
            card.thumbnail((side, side))
            return Image.alpha_composite(Image.new("RGBA", card.size, "white"), card).convert("RGB")
        return None

    def title(self, item: str) -> str:
        return item


def _turns(rankings: Rankings, row: int) -> tuple[Turn, ...]:
    return _TURNS.validate_python(rankings.details["turns"][row]) if "turns" in rankings.details else ()


def _parsed(name: str, options: dict[str, Any]) -> RoomOptions:
    """Options may come as text, from the description of a demo's benchmark."""
    if foreign := options.keys() - asdict(RoomOptions()).keys():
        raise InputError(f"{name} has no option {min(foreign)!r}, as it ranks rooms")
    try:
        return TypeAdapter(RoomOptions).validate_python(options)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error") or f"{fault['loc'][0]}: {fault['msg']}"
        raise InputError(str(cause)) from error
