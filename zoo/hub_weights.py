"""Weights on the Hub. A `*` in an address's path stands for any characters, slashes included."""

from fnmatch import fnmatchcase
from pathlib import Path

from indexing.errors import InputError
from indexing.hub import HubAddress, download, download_named, hub_fault, repository_info

_WEIGHTS = (".pt", ".pth", ".safetensors", ".zip", ".tar", ".gz")
_NAMES_IN_A_MESSAGE = 8


def download_weights(weights: str) -> Path:
    """The one file or folder that an address names. The download lists the repository and takes only that."""
    address = HubAddress.parse(weights)
    if not (pattern := address.path):
        return download_named(address)
    folder = download(address, address.patterns)
    if (folder / pattern).exists():
        return folder / pattern
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    found = sorted(name for name in names if fnmatchcase(name, pattern))
    if len(found) > 1:
        raise InputError(f"{pattern} fits several files of {address.repository}; name one: {_some(found)}")
    if not found:
        raise InputError(f"{address.repository} on the Hub has no file {pattern}; {_contents(address)}")
    return folder / found[0]


def _contents(address: HubAddress) -> str:
    try:
        files = [sibling.rfilename for sibling in repository_info(address).siblings or ()]
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        return f"it cannot be listed: {hub_fault(error)}"
    return f"it holds {_some([name for name in files if name.endswith(_WEIGHTS)] or files)}"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_IN_A_MESSAGE} more" if len(names) > _NAMES_IN_A_MESSAGE else ""
    return ", ".join(names[:_NAMES_IN_A_MESSAGE]) + more
