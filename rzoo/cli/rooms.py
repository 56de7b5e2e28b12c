"""rzoo rooms"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexing.errors import InputError
from indexing.progress import notice
from rzoo.cli.options import CountOption, DeviceOption, JsonOption, ModelsOption, QueriesOption
from rzoo.cli.output import print_rankings
from zoo.rooms.dialogue import Dialogue

if TYPE_CHECKING:
    from zoo.rooms.retriever import RoomRetriever

_ROOMS_HELP = "The built-in `rooms`, a JSON Lines file of labelled rooms, a scan, or a folder of scans."
_WRITER_HELP = "Words IDeal's questions and summaries: a Hub name, a folder, or URL#MODEL of an OpenAI-compatible API."


def command(
    gallery: Annotated[str, typer.Option(metavar="SOURCE", help=_ROOMS_HELP)] = "rooms",
    model: ModelsOption = None,
    text: Annotated[str, typer.Option(help="A description of the room.")] = "",
    answer: Annotated[
        list[str] | None,
        typer.Option(metavar="A", help="A reply to the model's next question, or more description. Repeat it."),
    ] = None,
    queries: QueriesOption = None,
    k: CountOption = 10,
    as_json: JsonOption = False,
    language_model: Annotated[str | None, typer.Option(metavar="NAME", help=_WRITER_HELP)] = None,
    prompts: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Replacements for IDeal's prompts.")] = None,
    device: DeviceOption = None,
) -> None:
    """Rank rooms for a description and answers, and show the next question."""
    if queries and (text or answer):
        raise InputError("give either --queries, or --text and --answer")
    if not queries and not text.strip():
        raise InputError("give --text, a description of the room")
    dialogues = _read_queries(queries) if queries else [Dialogue.of(text, answer or ())]

    from zoo.language_model import open_language_model
    from zoo.rooms.retriever import open_retrievers

    retrievers = open_retrievers(gallery, model, device)
    if language_model or prompts:
        writer = open_language_model(language_model, device) if language_model else None
        users = [one for one in retrievers.values() if one.model.use_language_model(writer, prompts)]
        if not users:
            raise InputError("--language-model and --prompts are for IDeal models, and none was named")
    if queries:
        for dialogue in dialogues:
            print_rankings({name: _rows(name, r, dialogue, k, as_json) for name, r in retrievers.items()}, as_json)
        return
    held = {name: retriever.converse(text, answer or ()) for name, retriever in retrievers.items()}
    print_rankings({name: _rows(name, retrievers[name], held[name], k, as_json) for name in held}, as_json)
    for name, dialogue in held.items():
        _show_questions(name, retrievers[name], dialogue)


def _rows(name: str, retriever: "RoomRetriever", dialogue: Dialogue, k: int, as_json: bool) -> list[dict[str, Any]]:
    hits = retriever.rank(dialogue, k)
    if not hits[0].score and not retriever.scores(dialogue).any():
        notice(f"{name} knows nothing in {dialogue.text[:40]!r}, so the order means nothing: name objects, in English")
    rows = [{"id": hit.id, "score": hit.score} for hit in hits]
    for row, hit in zip(rows, hits, strict=True):
        if hit.matched and as_json:
            row["matched"] = [
                {"id": i, "label": label} for i, label in zip(hit.matched, hit.matched_labels, strict=True)
            ]
        elif hit.matched:
            row["title"] = f"({', '.join(dict.fromkeys(hit.matched_labels))})"
    return rows


def _show_questions(name: str, retriever: "RoomRetriever", dialogue: Dialogue) -> None:
    for turn in dialogue.turns:
        if turn.question:
            notice(f"{name} asked: {turn.question.text} You said: {turn.answer}")
    if question := retriever.ask(dialogue):
        notice(f"{name} asks next: {question.text}\n  {question.reason}")


def _read_queries(path: Path) -> list[Dialogue]:
    from indexing.tables import read_json_lines

    dialogues = []
    for number, line in read_json_lines(path):
        given = {key.strip().lower(): value for key, value in line.items()}
        text, answers = given.get("text"), given.get("answers") or given.get("answer") or []
        answers = [answers] if isinstance(answers, str) else answers
        try:
            if not isinstance(answers, list) or not all(isinstance(each, str) for each in (text, *answers)):
                raise InputError('expected "text", a string, and optionally "answers", a list of strings')
            dialogues.append(Dialogue.of(str(text), answers))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not dialogues:
        raise InputError(f"{path} has no queries")
    return dialogues
