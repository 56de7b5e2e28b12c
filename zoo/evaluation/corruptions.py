"""The eight text corruptions of IDeal's supplement. It gives no severity: each alters a tenth of the words here."""

import string
from collections.abc import Callable
from random import Random

SHARE = 0.1
_LOOKS_LIKE = {"o": "0", "l": "1", "i": "1l", "s": "5", "b": "6", "g": "9", "z": "2", "e": "c", "c": "e", "a": "o"}
_LOOKS_LIKE |= {"t": "f", "n": "h", "h": "b", "u": "v", "r": "n", "d": "a"}


def _misread(word: str, rng: Random) -> str:
    places = [i for i, letter in enumerate(word) if letter in _LOOKS_LIKE]
    if not places:
        return word
    i = rng.choice(places)
    return word[:i] + rng.choice(_LOOKS_LIKE[word[i]]) + word[i + 1 :]


def _insert_letter(word: str, rng: Random) -> str:
    i = rng.randrange(len(word) + 1)
    return word[:i] + rng.choice(string.ascii_lowercase) + word[i:]


def _replace_letter(word: str, rng: Random) -> str:
    i = rng.randrange(len(word))
    return word[:i] + rng.choice(string.ascii_lowercase.replace(word[i], "")) + word[i + 1 :]


def _swap_letters(word: str, rng: Random) -> str:
    i = rng.randrange(len(word) - 1)
    return word[:i] + word[i + 1] + word[i] + word[i + 2 :]


def _delete_letter(word: str, rng: Random) -> str:
    i = rng.randrange(len(word))
    return word[:i] + word[i + 1 :]


def _how_many(words: list[str]) -> int:
    return max(1, round(SHARE * len(words)))


def _in_words(edit: Callable[[str, Random], str]) -> Callable[[list[str], Random], None]:
    def apply(words: list[str], rng: Random) -> None:
        eligible = [i for i, word in enumerate(words) if len(word) > 1]
        for i in rng.sample(eligible, min(_how_many(words), len(eligible))):
            words[i] = edit(words[i], rng)

    return apply


def _insert_words(words: list[str], rng: Random) -> None:
    for _ in range(_how_many(words)):
        words.insert(rng.randrange(len(words) + 1), rng.choice(words))


def _swap_words(words: list[str], rng: Random) -> None:
    for _ in range(_how_many(words) if len(words) > 1 else 0):
        i, j = rng.sample(range(len(words)), 2)
        words[i], words[j] = words[j], words[i]


def _delete_words(words: list[str], rng: Random) -> None:
    for _ in range(min(_how_many(words), len(words) - 1)):
        del words[rng.randrange(len(words))]


CORRUPTIONS: dict[str, Callable[[list[str], Random], None]] = {
    "ocr": _in_words(_misread),
    "character insertion": _in_words(_insert_letter),
    "character replacement": _in_words(_replace_letter),
    "character swap": _in_words(_swap_letters),
    "character deletion": _in_words(_delete_letter),
    "word insertion": _insert_words,
    "word swap": _swap_words,
    "word deletion": _delete_words,
}


def corrupt(text: str, rng: Random) -> str:
    """Apply three to five of the eight, chosen at random."""
    words = text.split()
    for name in rng.sample(list(CORRUPTIONS), rng.randint(3, 5)):
        CORRUPTIONS[name](words, rng)
    return " ".join(words)
