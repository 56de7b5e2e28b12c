"""The longest text for an image model. Imports nothing heavy, so that a command can refuse one at once."""

from indexing.errors import InputError

MAX_TEXT_CHARACTERS = 20_000


def check_text_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}")
