"""Downloads from the Hugging Face Hub. What is cached is used with no request, unless the address names a branch."""

import re
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from indexing.cache import cache_dir, write_json
from indexing.digests import digest_of
from indexing.errors import InputError
from indexing.progress import notice
from indexing.tables import read_json

_ADDRESS = re.compile(r"hf://(?:(datasets|spaces)/)?([\w.-]+/[\w.-]+)(?:@([^/]+))?(?:/(.+))?")
_RECEIPT_FORMAT = 1
# How long the Hub may stay silent. The client itself would wait for ever.
_PATIENCE_SECONDS, _PATIENCE_WITH_A_COPY_SECONDS = 30.0, 1.5
_LONGEST_TIMEOUT_SECONDS = 86_400  # users write a huge one for "never", which overflows the client's socket call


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

    @property
    def follows_a_branch(self) -> bool:
        return self.revision is not None and not re.fullmatch(r"[0-9a-f]{7,40}", self.revision)

    def __str__(self) -> str:
        kind = "" if self.kind == "model" else f"{self.kind}s/"
        revision, path = f"@{self.revision}" if self.revision else "", f"/{self.path}" if self.path else ""
        return f"hf://{kind}{self.repository}{revision}{path}"


def download(address: HubAddress, patterns: Sequence[str] | None = None) -> Path:
    """The folder holding the repository's files that match `patterns`."""
    copy = downloaded(address, patterns)
    if copy and not address.follows_a_branch:
        return copy
    try:
        has_copy = copy or _client_s_copy(address, patterns)
        repository_info(address, _PATIENCE_WITH_A_COPY_SECONDS if has_copy else _PATIENCE_SECONDS)
        folder = _snapshot(address, patterns)
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        if not (copy := copy or _client_s_copy(address, patterns)):
            raise InputError(f"cannot download {address.repository} from the Hub: {hub_fault(error)}") from error
        notice(f"Using {address.repository} as downloaded earlier, since the Hub failed: {hub_fault(error)}")
        return copy
    _write_receipt(address, patterns, folder)
    return folder


def download_named(address: HubAddress, patterns: Sequence[str] | None = None) -> Path:
    """`download` for what the user named, who may be expecting a version that was published since."""
    if not address.revision and (earlier := downloaded(address, patterns)):
        notice(f"Using {address.repository} as downloaded earlier, at {earlier.name[:8]}; add @main for the newest")
    return download(address, patterns)


def downloaded(address: HubAddress, patterns: Sequence[str] | None = None) -> Path | None:
    """The folder of an earlier, finished download. Our receipt for it spares the import of the Hub's client."""
    with suppress(InputError, KeyError, TypeError):
        receipt = read_json(_receipt(address, patterns))
        if receipt["files"] and all(Path(file).exists() for file in receipt["files"]):
            return Path(receipt["folder"])
    from huggingface_hub import get_cached_repo_tree

    with suppress(Exception):  # only with its list of the repository can the client tell that its copy is whole
        get_cached_repo_tree(address.repository, repo_type=address.kind, revision=address.revision)
        folder = _snapshot(address, patterns, offline=True)
        _write_receipt(address, patterns, folder)
        return folder
    return None


def repository_info(address: HubAddress, seconds: float = _PATIENCE_SECONDS) -> Any:
    """The client's `repo_info`. It runs in a thread, since a request's timeout leaves out the look-up of the host."""
    from huggingface_hub import HfApi

    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            options: dict[str, Any] = {"repo_type": address.kind, "revision": address.revision, "timeout": 2 * seconds}
            answer.set_result(HfApi().repo_info(address.repository, **options))
        except Exception as error:  # raised again below
            answer.set_exception(error)

    (thread := threading.Thread(target=ask, daemon=True)).start()
    thread.join(seconds)
    if not answer.done():
        raise TimeoutError(f"no answer within {seconds:g} s")
    return answer.result()


def forget_downloads(address: HubAddress) -> None:
    """After a push, so that this machine's next use of the repository is of its newest commit."""
    from huggingface_hub import HfApi

    HfApi().resolve_revision(address.repository, repo_type=address.kind)  # moves the client's own note of `main`
    repository = re.compile(re.escape(str(HubAddress(address.repository, kind=address.kind))) + "([@/].*)?")
    for path in cache_dir("downloads").glob("*.json"):
        with suppress(InputError, KeyError, TypeError):
            if repository.fullmatch(read_json(path)["address"]):
                path.unlink(missing_ok=True)


def hub_fault(error: Exception) -> str:
    """The client's first line is often only a status and a request id."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    said = " ".join(str(getattr(error, "server_message", None) or "").split())
    if status in (401, 403, 404):
        advice = "check the name and revision, and that `hf auth login` or HF_TOKEN gives access"
        return f"HTTP {status}{f' ({said})' if said else ''}; {advice}"
    return said or " ".join(str(error).split())[:240] or type(error).__name__


def _snapshot(address: HubAddress, patterns: Sequence[str] | None, offline: bool = False) -> Path:
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT_SECONDS)
    options: dict[str, Any] = {"repo_type": address.kind, "revision": address.revision, "local_files_only": offline}
    return Path(snapshot_download(address.repository, allow_patterns=list(patterns) if patterns else None, **options))


def _client_s_copy(address: HubAddress, patterns: Sequence[str] | None) -> Path | None:
    """What another library downloaded file by file, unless the client knows it to be incomplete."""
    with suppress(Exception):  # it has none
        return _snapshot(address, patterns, offline=True)
    return None


def _write_receipt(address: HubAddress, patterns: Sequence[str] | None, folder: Path) -> None:
    """What was fetched from `main` is also what an address without a revision now means."""
    receipt = {"address": str(address), "folder": str(folder), "files": [str(file) for file in folder.rglob("*")]}
    for meaning in {address, replace(address, revision=None) if address.revision == "main" else address}:
        with suppress(OSError):  # the files are usable without it
            write_json(_receipt(meaning, patterns), receipt)


def _receipt(address: HubAddress, patterns: Sequence[str] | None) -> Path:
    key = digest_of(_RECEIPT_FORMAT, address.kind, address.repository, address.revision, patterns)
    return cache_dir("downloads") / f"{key}.json"
