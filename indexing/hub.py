"""Downloads from the Hugging Face Hub. What is cached is used as it is, with no request."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexing.cache import cache_dir, write_json
from indexing.digests import digest_of
from indexing.errors import InputError, first_line
from indexing.tables import read_json

_ADDRESS = re.compile(r"hf://(?:(datasets|spaces)/)?([\w.-]+/[\w.-]+)(?:@([^/]+))?(?:/(.+))?")


@dataclass(frozen=True)
class HubAddress:
    """hf://[datasets/]OWNER/NAME[@revision][/path]"""

    repository: str
    revision: str | None = None
    path: str | None = None
    kind: str = "model"

    @staticmethod
    def parse(text: str) -> "HubAddress":
        if not (match := _ADDRESS.fullmatch(text.rstrip("/"))):
            raise InputError(f"{text!r} is not a Hub address: write hf://OWNER/NAME or hf://OWNER/NAME@revision")
        kind, repository, revision, path = match.groups()
        return HubAddress(repository, revision, path, kind.removesuffix("s") if kind else "model")


def download(address: HubAddress, patterns: Sequence[str] | None = None) -> Path:
    """The folder holding the repository's files that match `patterns`."""
    if folder := downloaded(address, patterns):
        return folder
    import huggingface_hub

    try:
        folder = Path(
            huggingface_hub.snapshot_download(
                address.repository,
                repo_type=address.kind,
                revision=address.revision,
                allow_patterns=list(patterns) if patterns else None,
            )
        )
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        raise InputError(f"cannot download {address.repository} from the Hub: {first_line(error)}") from error
    files = [str(file) for file in folder.rglob("*")]
    write_json(_receipt(address, patterns), {"folder": str(folder), "files": files})
    return folder


def downloaded(address: HubAddress, patterns: Sequence[str] | None = None) -> Path | None:
    """The folder of an earlier, finished download. The Hub's cache alone cannot tell that from an interrupted one."""
    with suppress(InputError):
        receipt = read_json(_receipt(address, patterns))
        if receipt["files"] and all(Path(file).exists() for file in receipt["files"]):
            return Path(receipt["folder"])
    return None


def _receipt(address: HubAddress, patterns: Sequence[str] | None) -> Path:
    key = digest_of(address.kind, address.repository, address.revision, patterns)
    return cache_dir("downloads") / f"{key}.json"
