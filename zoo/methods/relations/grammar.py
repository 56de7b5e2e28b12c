"""The word lists of grammar.toml, and number words."""

import tomllib
from importlib.resources import files

from zoo.rooms.names import NUMBER_WORDS

_LISTS = tomllib.loads(files("zoo.methods.relations").joinpath("grammar.toml").read_text(encoding="utf-8"))
WORDS: dict[str, frozenset[str]] = {name: frozenset(words) for name, words in _LISTS.items()}
NUMBERS = {word: n for n, word in enumerate(NUMBER_WORDS)} | {str(n): n for n in range(100)}
NUMBERS |= {"pair": 2, "couple": 2, "both": 2, "dozen": 12}
