"""Downloads from the Hugging Face Hub. What is cached is used as it is, with no request."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexing.cache import cache_dir, write_json
from indexing.digests import digest_of
from indexing.errors import InputError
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
        if ".." in (path or "").split("/") or (path or "").startswith("/"):
            raise InputError(f"{text!r} leads out of its repository")
        return HubAddress(repository, revision, path, kind.removesuffix("s") if kind else "model")

    @property
    def patterns(self) -> list[str] | None:
        """The files at or below its path."""
        return [self.path, f"{self.path}/*"] if self.path else None

    def __str__(self) -> str:
        kind = "" if self.kind == "model" else f"{self.kind}s/"
        revision, path = f"@{self.revision}" if self.revision else "", f"/{self.path}" if self.path else ""
        return f"hf://{kind}{self.repository}{revision}{path}"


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
        raise InputError(f"cannot download {address.repository} from the Hub: {hub_fault(error)}") from error
    files = [str(file) for file in folder.rglob("*")]
    write_json(_receipt(address, patterns), {"address": str(address), "folder": str(folder), "files": files})
    return folder


def downloaded(address: HubAddress, patterns: Sequence[str] | None = None) -> Path | None:
    """The folder of an earlier, finished download. The Hub's cache alone cannot tell that from an interrupted one."""
    with suppress(InputError):
        receipt = read_json(_receipt(address, patterns))
        if receipt["files"] and all(Path(file).exists() for file in receipt["files"]):
            return Path(receipt["folder"])
    return None


def forget_downloads(address: HubAddress) -> None:
    """After a push, so that this machine's next use of the repository asks for its newest commit."""
    repository = re.compile(re.escape(str(HubAddress(address.repository, kind=address.kind))) + "([@/].*)?")
    for path in cache_dir("downloads").glob("*.json"):
        with suppress(InputError):
            if repository.fullmatch(read_json(path).get("address", "")):
                path.unlink(missing_ok=True)


def hub_fault(error: Exception) -> str:
    """The client's first line is often only a status and a request id."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    said = " ".join(str(getattr(error, "server_message", None) or "").split())
    if status in (401, 403, 404):
        advice = "check the name and revision, and that `hf auth login` or HF_TOKEN gives access"
        return f"HTTP {status}{f' ({said})' if said else ''}; {advice}"
    return said or " ".join(str(error).split())[:240] or type(error).__name__


def _receipt(address: HubAddress, patterns: Sequence[str] | None) -> Path:
    key = digest_of(address.kind, address.repository, address.revision, patterns)
    return cache_dir("downloads") / f"{key}.json"
