"""`relations`: a learned matcher of descriptions against objects, and a questioner that sees the candidates."""

from collections.abc import Sequence
from functools import cached_property
from random import Random

import numpy as np
import torch

from indexing.rooms.room import Room
from zoo.compute import Compute
from zoo.methods.relations import questions
from zoo.methods.relations.answers import CLOSED_KINDS
from zoo.methods.relations.facts import ABSENT, Topic, room_facts
from zoo.methods.relations.geometry import Scene
from zoo.methods.relations.index import EncodedRoom, RelationsIndex, statements
from zoo.methods.relations.lexicon import Lexicon
from zoo.methods.relations.matcher import Matcher
from zoo.records import ModelRecord
from zoo.rooms.dialogue import Dialogue, Question
from zoo.rooms.model import RoomModel
from zoo.rooms.names import everyday
from zoo.rooms.objects import ObjectTable


class RelationsModel(RoomModel):
    asks_questions = True
    controls = ("random-questions",)
    packed_lexicon: torch.Tensor

    def __init__(self, record: ModelRecord, compute: Compute) -> None:
        super().__init__(record, compute)
        self.matcher = Matcher(**record.config["matcher"])
        # Among the weights, since the record is read whenever the zoo is listed.
        self.register_buffer("packed_lexicon", torch.zeros(record.config["lexicon_bytes"], dtype=torch.uint8))

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.unpack(self.packed_lexicon.cpu().numpy().tobytes())

    def encode_rooms(self, rooms: Sequence[Room]) -> list[EncodedRoom]:
        tables = [ObjectTable.of(room) for room in rooms]
        if not tables:
            return []
        with torch.no_grad():
            colours = self.matcher.see(Scene.of(tables), self.lexicon).colours.exp().cpu().numpy()
        parts = np.split(colours, np.cumsum([len(table.labels) for table in tables])[:-1])
        return [EncodedRoom(table, room_facts(table, part)) for table, part in zip(tables, parts, strict=True)]

    def build_index(self, encoded: Sequence[EncodedRoom]) -> RelationsIndex:
        return RelationsIndex(encoded, self.matcher, self.lexicon)

    def score(self, dialogue: Dialogue, index: RelationsIndex) -> np.ndarray:
        return index.scores(dialogue)

    def prepare(self, dialogues: Sequence[Dialogue], index: RelationsIndex, asking: bool = False) -> None:
        index.evidence([statement for dialogue in dialogues for statement in statements(dialogue)])

    def matched_objects(self, dialogue: Dialogue, index: RelationsIndex, rows: Sequence[int]) -> list[tuple[int, ...]]:
        return index.matched(dialogue, rows)

    def ask(self, dialogue: Dialogue, index: RelationsIndex) -> Question:
        scores, settled = index.scores(dialogue), _settled(dialogue, index)
        if self.control == "random-questions":
            return questions.random_question(index.facts, scores, settled, Random(repr(dialogue)))
        return questions.best_question(index.facts, scores, settled, index.salience)


def _settled(dialogue: Dialogue, index: RelationsIndex) -> set[Topic]:
    """What was asked already, or what the visitor has said without being asked."""
    settled = {(turn.question.kind, turn.question.subject) for turn in dialogue.turns if turn.question}
    for statement in statements(dialogue):
        reading = index.read(*statement)
        if reading.topic and reading.answers:
            kinds = CLOSED_KINDS if ABSENT in reading.answers[0] else ("exists",)
            settled |= {(kind, reading.topic[1]) for kind in kinds}
        for mention in reading.graph.mentions:
            told = ["exists", *["colour"] * bool(mention.colours), *["count"] * (mention.count > 1)]
            gone = mention.denied == 1 and not mention.colours
            settled |= {(kind, everyday(mention.name)) for kind in (CLOSED_KINDS if gone else told)}
    return settled
