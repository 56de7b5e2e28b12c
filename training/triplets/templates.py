"""The paper's three ways to word a pair of captions."""

from collections.abc import Sequence
from functools import cache
from typing import Any

TEMPLATES = ("{target} instead of {reference}", "Unlike {reference}, I want {target}", "{target}")
_CLIP_TOKENS = 77 - 2  # less the start and the end


def fill_templates(reference: str, target: str, templates: Sequence[int]) -> tuple[str, ...]:
    """A text that CLIP could not read whole gives way to the target's caption."""
    filled = (TEMPLATES[number].format(reference=reference, target=target) for number in templates)
    return tuple(text if _fits(text) else target for text in filled)


def _fits(text: str) -> bool:
    # No token is shorter than a byte, so most texts need no tokenizer.
    return len(text.encode(errors="replace")) <= _CLIP_TOKENS or len(_tokenizer().encode(text)) <= _CLIP_TOKENS


@cache
def _tokenizer() -> Any:
    from open_clip.tokenizer import SimpleTokenizer

    return SimpleTokenizer()
