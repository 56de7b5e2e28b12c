"""IDeal's simulated user: a language model that answers from a passage, its memory of the room."""

from collections.abc import Sequence
from dataclasses import dataclass

from zoo.language_model import Chat, LanguageModel, Sampling, user_message
from zoo.methods.ideal.prompts import Prompts
from zoo.rooms.dialogue import MAX_CHARACTERS, Dialogue, Question

SENTENCES = {"coarse": "2 to 4", "fine": "3 to 6", "tuning": "5 to 7"}


@dataclass(frozen=True)
class Answerer:
    model: LanguageModel
    prompts: Prompts
    sampling: Sampling
    sentences: str

    def coarse_memories(self, queries: Sequence[str]) -> list[str]:
        """Expansions of the queries alone, which hold no new true fact."""
        chats = [[user_message(self.prompts.fill("coarse_memory", query=query))] for query in queries]
        return self.model.chat(chats, self.sampling)

    def answer(
        self, dialogues: Sequence[Dialogue], questions: Sequence[Question], memories: Sequence[str]
    ) -> list[str]:
        chats = [self._chat(*each) for each in zip(dialogues, questions, memories, strict=True)]
        return [reply[:MAX_CHARACTERS] for reply in self.model.chat(chats, self.sampling)]

    def _chat(self, dialogue: Dialogue, question: Question, memory: str) -> Chat:
        brief = self.prompts.fill("answerer", memory=memory, query=dialogue.text, sentences=self.sentences)
        chat = [{"role": "system", "content": brief}]
        for turn in dialogue.turns:
            if turn.question:
                chat += [self._ask(turn.question), {"role": "assistant", "content": turn.answer}]
        return [*chat, self._ask(question)]

    def _ask(self, question: Question) -> dict[str, str]:
        if question.kind not in ("probe", "explore"):
            return user_message(question.text)
        return user_message(self.prompts.fill(f"answer_{question.kind}", question=question.text))
