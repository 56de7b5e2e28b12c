"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something the user can put right. The message is one line that names the cause."""


def check_version(what: object, found: object, supported: int) -> None:
    """Refuse a stored format that this release cannot read."""
    if not isinstance(found, int):
        raise InputError(f"{what} has no format version: it is damaged, or was not written by Retrieval Zoo")
    if found > supported:
        raise InputError(f"{what} has format {found}, newer than format {supported}: upgrade Retrieval Zoo")


def first_line(error: BaseException) -> str:
    """A library's error as a cause that fits in a one-line message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
