"""The dialogue-style texts that IAT tunes on: from a file, or from a language model."""

from dataclasses import replace
from random import Random

from indexing.errors import InputError
from indexing.progress import progress
from training.rooms.recipes import DualSettings
from zoo.datasets.rooms import Description, by_room, read_records
from zoo.language_model import Recorded, Sampling, open_language_model
from zoo.methods.ideal.answerer import SENTENCES, Answerer
from zoo.methods.ideal.prompts import Prompts
from zoo.methods.ideal.writers import LanguageWriter
from zoo.rooms.dialogue import Dialogue, Question, join_sentences

MOST_SPLICED = 6
EXPLORING_ANSWERS = 3


def tuning_texts(
    described: dict[str, list[Description]], settings: DualSettings
) -> dict[str, list[Description]] | None:
    """None without a file or a language model: the task then splices descriptions as it goes."""
    if settings.tuning_texts:
        given = by_room(read_records(settings.tuning_texts, "tuning"))
        if missing := sorted(described.keys() - given.keys()):
            raise InputError(f"{settings.tuning_texts} has no text for {len(missing)} rooms, such as {missing[0]}")
        return given
    if not settings.language_model:
        return None
    originals = {room: [row.text for row in rows] for room, rows in described.items()}
    written = _written(originals, settings.language_model, settings)
    return {room: [Description(room, text, "tuning") for text in texts] for room, texts in written.items()}


def _splice(texts: list[str], count: int, rng: Random) -> str:
    return join_sentences(rng.sample(texts, min(count, len(texts))))


def _written(originals: dict[str, list[str]], name: str, settings: DualSettings) -> dict[str, list[str]]:
    """For each description, one answer to a probe and three to the exploring question, from a spliced memory."""
    model, prompts = Recorded(open_language_model(name, settings.device)), Prompts(settings.prompts)
    sampling, rng = Sampling(temperature=1.0, seed=settings.seed), Random(settings.seed)
    writer = LanguageWriter(prompts, model, sampling)
    written = {}
    with progress("Writing dialogue texts", len(originals)) as advance:
        for room, texts in originals.items():
            dialogues = [Dialogue(text) for text in texts]
            probes = [Question(text, "", "probe") for text in writer.probes(dialogues)]
            explore = Question(writer.exploring(dialogues[0]), "", "explore")
            written[room] = list(texts)
            for draw, questions in enumerate([probes, *[[explore] * len(texts)] * EXPLORING_ANSWERS]):
                answerer = Answerer(model, prompts, replace(sampling, seed=settings.seed + draw), SENTENCES["tuning"])
                memories = [join_sentences([text, _splice(texts, MOST_SPLICED, rng)]) for text in texts]
                written[room] += filter(None, answerer.answer(dialogues, questions, memories))
            advance(1)
    return written
