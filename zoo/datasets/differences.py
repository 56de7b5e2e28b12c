"""What two descriptions do not share, from which the text of a change is made."""


def changed_words(reference: str, target: str) -> tuple[str, str]:
    """The words that only the reference has, and those that only the target has, whatever their case."""
    return _without(reference, target), _without(target, reference)


def _without(text: str, other: str) -> str:
    shared = set(_words(other.casefold()))
    return " ".join(word for word in _words(text) if word.casefold() not in shared)


def _words(text: str) -> list[str]:
    return [bare for word in text.split() if (bare := word.strip(".,;:!?"))]
