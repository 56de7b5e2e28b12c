"""The optional pass of a language model over templated text."""

from collections.abc import Sequence

from indexing.progress import notice, progress
from zoo.language_model import LanguageModel, Recorded, Sampling, user_message

_BATCH = 32  # replies kept at a time, which is the most that a kill can lose

_REWRITE = (
    "Rewrite this sentence with better grammar and more varied wording, and keep its meaning. "
    "Answer with the new sentence alone.\nSentence: {text}"
)
_RESTYLE = (
    "Each example turns a generated sentence into what a person would write.\n{examples}\n"
    "Restyle the next sentence in the same way, and keep its meaning. Answer with the result alone, on one line.\n"
    "Generated: {text}"
)
_GARMENT_EXAMPLES = (
    ("Red, sleeveless, floral, short dress", "is red and floral with no sleeves"),
    ("Black shirt, white logo, cotton", "is black and has a white logo"),
    ("Blue, striped, long sleeves, collar", "has blue stripes and long sleeves"),
    ("Green, loose, v-neck top", "is green and looser with a v-neck"),
    ("White lace gown, long, elegant", "is longer and has white lace"),
)
_SCENE_EXAMPLES = (
    ("Two dogs sleep on a sofa instead of A dog sits on the grass", "add a dog and have both sleep on a sofa"),
    ("A red bus on a wet street instead of A yellow bus in a depot", "make the bus red and put it on a wet street"),
    ("An empty shelf in a shop instead of A shop shelf full of bottles", "take the bottles off the shelf"),
    ("A penguin swims under water instead of Penguins stand on the ice", "show just one penguin, swimming"),
    ("A bedroom with a large window instead of A dark, small bedroom", "give the bedroom a large window"),
)


def rewrite_texts(
    texts: Sequence[str], model: LanguageModel, restyle: bool = False, garments: bool = False, seed: int = 42
) -> list[str]:
    """Each text reworded, or restyled after five examples. Replies are cached, so a second call resumes the first."""
    pairs = _GARMENT_EXAMPLES if garments else _SCENE_EXAMPLES
    examples = "\n".join(f"Generated: {before}\nPerson: {after}" for before, after in pairs)
    sampling = Sampling(
        temperature=1.0, top_p=1.0, top_k=10, repetition_penalty=1.0, max_new_tokens=25 if garments else 50, seed=seed
    )
    prompt, recorded = _RESTYLE if restyle else _REWRITE, Recorded(model)
    distinct, replies = list(dict.fromkeys(texts)), dict[str, str]()
    with progress("Restyling" if restyle else "Rewriting", len(distinct)) as advance:
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            chats = [[user_message(prompt.format(text=text, examples=examples))] for text in batch]
            replies.update(zip(batch, map(sentence_of, recorded.chat(chats, sampling)), strict=True))
            advance(len(batch))
    if empty := sum(not reply for reply in replies.values()):
        notice(f"{model.name} gave no sentence for {empty:,} of {len(replies):,} texts, which stay as they were")
    return [replies[text] or text for text in texts]


def sentence_of(reply: str) -> str:
    """The first line after the last colon, since chat models announce their answer."""
    return reply.rpartition(":")[2].strip().partition("\n")[0].strip(' "“”')
