"""Where the answers of an evaluated dialogue come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from indexing.errors import InputError
from zoo.datasets.rooms import Description, by_room, read_records
from zoo.evaluation.corruptions import corrupt
from zoo.evaluation.rooms_witness import Witness
from zoo.language_model import LanguageModel, Recorded, Sampling, open_language_model
from zoo.methods.ideal.answerer import SENTENCES, Answerer
from zoo.methods.ideal.prompts import Prompts
from zoo.rooms.dialogue import MAX_CHARACTERS, MAX_TURNS, Dialogue, Question, join_sentences
from zoo.rooms.retriever import RoomRetriever

ANSWERS = {
    "none": "the query alone",
    "descriptions": "then {} other descriptions of the room",
    "simulated": "then {} answers from a simulated user (20% don't know, 10% wrong)",
    "coarse": "then {} answers from a language model with coarse memory",
    "fine": "then {} answers from a language model with fine memory, which is privileged text about the room",
}
_FALLBACK_QUESTION = Question("What else is in the room?", "", "explore")  # for a model that asks none

# Takes some queries' rows and their dialogues, and gives the dialogues a turn later.
Source = Callable[[Sequence[int], list[Dialogue]], list[Dialogue]]


@dataclass(frozen=True)
class RoomOptions:
    rooms: Path | None = None  # the gallery; by default it is looked for in and beside the data set's folder
    answers: str = "none"
    rounds: int = 5
    corrupt: bool = False
    control: str | None = None
    language_model: str | None = None
    prompts: Path | None = None
    memory: Path | None = None  # descriptions of whole rooms, or the IDeal authors' file of memories
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        if self.answers not in ANSWERS:
            raise InputError(f"no answers {self.answers!r}: choose from {', '.join(ANSWERS)}")
        if not 1 <= self.rounds <= MAX_TURNS:
            raise InputError(f"--rounds must be from 1 to {MAX_TURNS}")
        remembers = self.answers in ("coarse", "fine")
        given = self.control == "whole-memory" and (self.answers == "fine" or self.memory)
        if remembers and not self.language_model and not given:
            raise InputError(f"--answers {self.answers} needs --language-model to play the user")
        if not remembers and (self.memory or self.control == "whole-memory"):
            raise InputError("--memory and the control whole-memory need --answers coarse or fine")
        if self.control and self.answers == "none":
            raise InputError("a control changes the dialogue, so it needs --answers")


def answer_source(
    retriever: RoomRetriever,
    ids: list[str],
    queries: list[str],
    sources: list[Description],
    described: dict[str, list[Description]],
    options: RoomOptions,
) -> Source | None:
    """Every random choice derives from the seed and the query's id, so all models meet the same ones."""
    if options.answers == "none":
        return None
    model = Recorded(open_language_model(options.language_model, options.device)) if options.language_model else None
    retriever.model.use_language_model(model, options.prompts, options.seed)
    draws = [Random(f"{options.seed}/answers/{key}") for key in ids]

    def others(row: int) -> list[str]:
        texts = sorted({other.text for other in described[sources[row].room]} - {sources[row].text})
        return Random(f"{options.seed}/others/{ids[row]}").sample(texts, len(texts))

    def typed(row: int, text: str) -> str:
        return corrupt(text, draws[row]) if options.corrupt else text

    def questions(dialogues: list[Dialogue]) -> list[Question]:
        retriever.model.prepare(dialogues, retriever.index, asking=True)
        return [retriever.ask(dialogue) or _FALLBACK_QUESTION for dialogue in dialogues]

    def describe(rows: Sequence[int], dialogues: list[Dialogue]) -> list[Dialogue]:
        further = (others(row)[len(dialogue.turns) :] for row, dialogue in zip(rows, dialogues, strict=True))
        return [
            d.reply(typed(r, texts[0])) if texts else d for r, d, texts in zip(rows, dialogues, further, strict=True)
        ]

    def simulate(rows: Sequence[int], dialogues: list[Dialogue]) -> list[Dialogue]:
        witnesses = (Witness(rooms[sources[row].room], draws[row]) for row in rows)
        turns = zip(rows, dialogues, witnesses, questions(dialogues), strict=True)
        return [dialogue.reply(typed(row, user.answer(question)), question) for row, dialogue, user, question in turns]

    if options.answers == "descriptions":
        return describe
    if options.answers == "simulated":
        rooms = {room.id: room for room in retriever.rooms}
        if not all(room.objects for room in rooms.values()):
            raise InputError("the simulated user needs rooms with labelled objects")
        return simulate

    answerer = _answerer(model, options) if model else None
    if options.memory:
        memories = _read_memories(options.memory, sources, draws)
    elif options.answers == "fine":
        memories = [join_sentences(others(row)[:5]) for row in range(len(ids))]
    else:
        assert answerer
        memories = answerer.coarse_memories(queries)

    def remember(rows: Sequence[int], dialogues: list[Dialogue]) -> list[Dialogue]:
        if options.control == "whole-memory":
            retriever.model.control = "concatenation"
            return [
                dialogue.reply(memories[row][:MAX_CHARACTERS]) for row, dialogue in zip(rows, dialogues, strict=True)
            ]
        assert answerer
        asked = questions(dialogues)
        replies = answerer.answer(dialogues, asked, [memories[row] for row in rows])
        return [d.reply(typed(r, reply), q) for r, d, reply, q in zip(rows, dialogues, replies, asked, strict=True)]

    return remember


def _answerer(model: LanguageModel, options: RoomOptions) -> Answerer:
    return Answerer(model, Prompts(options.prompts), replace(Sampling(), seed=options.seed), SENTENCES[options.answers])


def _read_memories(path: Path, sources: list[Description], draws: list[Random]) -> list[str]:
    """The memory recorded for the very query, if the file has one; else one of its passages about that room."""
    known = by_room(read_records(path, "memory"))
    if missing := sorted({source.room for source in sources} - known.keys()):
        raise InputError(f"{path} has no memory of {len(missing)} rooms, such as {missing[0]}")
    memories = []
    for source, draw in zip(sources, draws, strict=True):
        own = [row for row in known[source.room] if row.memory and row.text == source.text]
        chosen = draw.choice(own or known[source.room])
        memories.append(chosen.memory or chosen.text)
    return memories
