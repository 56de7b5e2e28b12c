"""English names of things in a room: words, singulars, aliases and kinds. The lists are in names.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from importlib.resources import files

_LISTS = tomllib.loads(files("zoo.rooms").joinpath("names.toml").read_text(encoding="utf-8"))
ALIASES: dict[str, str] = {alias: name for name, aliases in _LISTS["aliases"].items() for alias in aliases}
KINDS: dict[str, list[str]] = _LISTS["kinds"]
NEAR: dict[str, list[str]] = _LISTS["near"]
PLACES: dict[str, list[str]] = _LISTS["places"]
VAGUE = frozenset(_LISTS["vague"])
UNREMARKABLE = frozenset(_LISTS["unremarkable"]) | VAGUE
COLOURS: tuple[str, ...] = tuple(_LISTS["colours"])
COLOUR_OF: dict[str, str] = {word: name for name, words in _LISTS["colours"].items() for word in (name, *words)}
NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
LISTED_NAMES = frozenset(ALIASES.values()).union(
    *(table for table in (KINDS, NEAR, PLACES)), *(names for table in (KINDS, NEAR, PLACES) for names in table.values())
)

COMMON_NAMES = LISTED_NAMES | frozenset(_LISTS["common"]) | frozenset(_LISTS["everyday"]) | frozenset(_LISTS["apart"])

_APART = frozenset(_LISTS["apart"])
_IRREGULAR = {"shelves": "shelf", "bookshelves": "bookshelf", "people": "person", "feet": "foot", "knives": "knife"}
_NOT_PLURAL = re.compile(r"(ss|us|is|clothes|canvas|^has|^was|^its|^as|^does|^yes|wards|^perhaps)$")
_MASS_NOUNS = frozenset({"clothes", "toilet paper", "paper", "soap", "mail", "laundry detergent"})
_USUALLY_PLURAL = frozenset({"stair", "blind", "shoe", "book", "headphone"})
_LONGEST_NAME = 4  # words


def tokenize(text: str) -> list[str]:
    """Lower-case words and the punctuation that ends a clause; "isn't" becomes "is not"."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").replace("\n", " . ")
    text = re.sub(r"\b(is|are|was|were|do|does|did|has|have)n'?t\b", r"\1 not", text)
    text = re.sub(r"\b(it|there|that|what)'s\b|\b(there)s\b", r"\1\2 is", text)
    text = re.sub(r"\b(window|door)less\b", r"no \1 ,", text)
    text = re.sub(r"'(s|re|m|ve|ll|d)\b", "", text)
    return ["." if token in "!?;" else token for token in re.findall(r"\d+\.\d+|[^\W_]+|[.,!?;]", text)]


@lru_cache(65536)
def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 3 or not word.endswith("s") or _NOT_PLURAL.search(word):
        return word
    if re.search(r"(ch|sh|x|ss)es$", word):
        return word[:-2]
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 4 else word[:-1]


def plural(name: str) -> str:
    if name in _MASS_NOUNS:
        return name
    if name.endswith("shelf"):
        return name[:-1] + "ves"
    if re.search(r"[^aeiou]y$", name):
        return name[:-1] + "ies"
    return name + ("es" if re.search(r"(ch|sh|x|s)$", name) else "s")


def countable(name: str) -> bool:
    return name not in _MASS_NOUNS and name not in _USUALLY_PLURAL


def indefinite(name: str) -> str:
    """'a lamp', 'an oven', 'some stairs'."""
    if not countable(name):
        return f"some {plural(name)}"
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


@lru_cache(65536)
def canonical(label: str) -> str:
    """The one name for a label or phrase: 'Leather sofas' is a 'leather couch'."""
    words = [singular(word) for word in tokenize(label) if word not in ".,"]
    if (whole := " ".join(words)) in ALIASES or whole in LISTED_NAMES or whole in _APART:
        return ALIASES.get(whole, whole)
    return " ".join({"sofa": "couch", "fridge": "refrigerator"}.get(word, word) for word in words) or label


def is_kind_of(name: str, general: str) -> bool:
    """Whether every `name` is a `general`. Both are canonical."""
    return name == general or name in KINDS.get(general, ()) or (name.endswith(f" {general}") and name not in _APART)


@lru_cache(65536)
def everyday(name: str) -> str:
    """What a canonical name is called in a question: an office chair is a chair."""
    return next((general for general in _LISTS["everyday"] if is_kind_of(name, general)), name)


def find_names(tokens: Sequence[str], names: Collection[str]) -> list[tuple[int, int, str]]:
    """The (start, end, canonical name) of each thing named, longest match first."""
    words = [singular(token) for token in tokens]
    found, start = [], 0
    while start < len(words):
        for end in range(min(start + _LONGEST_NAME, len(words)), start, -1):
            phrase = " ".join(words[start:end])
            if phrase not in VAGUE and (phrase in names or phrase in ALIASES):
                found.append((start, end, ALIASES.get(phrase, phrase)))
                start = end - 1
                break
        start += 1
    return found
