"""Who words IDeal's probing questions and its summaries: templates, or a language model. Neither sees any room."""

from collections.abc import Sequence

from indexing.errors import InputError
from indexing.remembered import Remembered
from zoo.language_model import Chat, LanguageModel, Sampling, user_message
from zoo.methods.ideal.prompts import Prompts
from zoo.rooms.dialogue import Dialogue, join_sentences, split_sentences
from zoo.rooms.names import COMMON_NAMES, PLACES, UNREMARKABLE, find_names, tokenize

_REMEMBERED = 2048


def things_named(text: str) -> dict[str, str]:
    """Each object that a text names: its canonical name, and the words used."""
    tokens = tokenize(text)
    found = find_names(tokens, COMMON_NAMES)
    return {
        name: " ".join(tokens[start:end])
        for start, end, name in found
        if name not in PLACES
        and name not in UNREMARKABLE
        and not {"no", "without"} & set(tokens[max(0, start - 2) : start])
    }


class TemplateWriter:
    def __init__(self, prompts: Prompts) -> None:
        self.prompts = prompts

    def probes(self, dialogues: Sequence[Dialogue]) -> list[str]:
        named = (list(things_named(dialogue.texts[-1]).values())[:2] for dialogue in dialogues)
        things = (" and ".join(f"the {name}" for name in names) or "what you just described" for names in named)
        return [self.prompts.fill("question_probe", things=phrase) for phrase in things]

    def exploring(self, dialogue: Dialogue) -> str:
        """Always a template, as in the paper. Each line of the file is a wording, and they take turns."""
        wordings = [line for line in self.prompts.fill("question_explore").splitlines() if line.strip()]
        asked = sum(turn.question is not None and turn.question.kind == "explore" for turn in dialogue.turns)
        return wordings[asked % len(wordings)]

    def summaries(self, dialogues: Sequence[Dialogue]) -> list[str]:
        """The visitor's own sentences, each once."""
        sentences = (split_sentences(dialogue.joined) for dialogue in dialogues)
        return [join_sentences({s.casefold(): s for s in each}.values()) for each in sentences]


class LanguageWriter(TemplateWriter):
    """Replies are remembered, so that undoing a turn brings back the same ranking and question."""

    def __init__(self, prompts: Prompts, model: LanguageModel, sampling: Sampling) -> None:
        super().__init__(prompts)
        self.model, self.sampling = model, sampling
        self._probes = Remembered[Dialogue, str](_REMEMBERED)
        self._summaries = Remembered[str, str](_REMEMBERED)

    def probes(self, dialogues: Sequence[Dialogue]) -> list[str]:
        return self._probes.get(dialogues, self._probe)

    def summaries(self, dialogues: Sequence[Dialogue]) -> list[str]:
        return self._summaries.get([dialogue.joined for dialogue in dialogues], self._summarise)

    def _probe(self, dialogues: list[Dialogue]) -> list[str]:
        return self._chat([self._questioner(dialogue) for dialogue in dialogues])

    def _questioner(self, dialogue: Dialogue) -> Chat:
        """Its own history: the probes it asked, each after the description that prompted it."""
        chat, latest = [], dialogue.text
        for turn in dialogue.turns:
            if turn.question and turn.question.kind == "probe":
                chat += [user_message(self.prompts.fill("probe", description=latest))]
                chat += [{"role": "assistant", "content": turn.question.text}]
            latest = turn.said or latest
        return [*chat, user_message(self.prompts.fill("probe", description=latest))]

    def _summarise(self, notes: list[str]) -> list[str]:
        lists = self._chat([[user_message(self.prompts.fill("summary_objects", notes=each))] for each in notes])
        filled = (self.prompts.fill("summary", notes=n, objects=o) for n, o in zip(notes, lists, strict=True))
        return self._chat([[user_message(prompt)] for prompt in filled])

    def _chat(self, chats: list[Chat]) -> list[str]:
        replies = self.model.chat(chats, self.sampling)
        if not all(replies):
            raise InputError(f"the language model {self.model.name} gave an empty reply")
        return replies
