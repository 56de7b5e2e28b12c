"""What is left of a caption without its subject: the change that the text stream's pseudo-triplets ask for."""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from indexing.cache import cache_dir, cached_json
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.progress import progress

PARSER = "en_core_web_sm"
_CHUNK = 5000


class Parsed(NamedTuple):
    caption: str
    remainder: str
    is_title: bool = False  # no article and no "is": a product's name, say


def parse_captions(captions: Sequence[str]) -> list[Parsed]:
    parsed: list[Parsed] = []
    with progress("Parsing captions", len(captions)) as advance:
        for start in range(0, len(captions), _CHUNK):
            chunk = list(captions[start : start + _CHUNK])
            rows = cached_json(cache_dir("subjects") / f"{digest_of(PARSER, chunk)}.json", partial(_parse, chunk))
            parsed += [Parsed(*row) for row in rows]
            advance(len(chunk))
    return parsed


def new_words(caption: str, known: str) -> list[str]:
    """The words of a caption that another lacks. "T-shirt" and "tshirts" are one word."""
    seen = set(map(_stem, _words(known)))
    return [word for word in _words(caption) if _stem(word) not in seen]


@cache
def parser() -> Any:
    try:
        import spacy

        return spacy.load(PARSER, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise InputError(
            f"the text stream needs spaCy and its English model: pip install spacy && python -m spacy download {PARSER}"
        ) from error


def _parse(captions: list[str]) -> list[Parsed]:
    return [
        Parsed(doc.text, _without_subject(doc), not any(token.pos_ in ("DET", "AUX") for token in doc))
        for doc in parser().pipe(captions)
    ]


def _without_subject(doc: Any) -> str:
    """The subject is the noun chunk that holds the last root, or else its first child, or else the root alone."""
    root = [token for token in doc if token.dep_ == "ROOT"][-1]
    candidates = [root, *list(root.children)[:1]]
    chunks = (chunk for token in candidates for chunk in doc.noun_chunks if chunk.start <= token.i < chunk.end)
    subject = next(chunks, doc[root.i : root.i + 1])
    return f"{doc[: subject.start].text} {doc[subject.end :].text}".strip()


def _words(caption: str) -> list[str]:
    return re.findall(r"\w+(?:[-'.]\w+)*", caption.lower())


def _stem(word: str) -> str:
    return re.sub(r"\W", "", word).rstrip("s")
