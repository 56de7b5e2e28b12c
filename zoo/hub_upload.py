"""Where `rzoo push` puts a set of files: a Hub repository, in one commit, or a new folder."""

import re
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import RepositoryNotFoundError

from indexing.bundle import MANIFEST
from indexing.cache import atomic_path
from indexing.errors import InputError
from indexing.hub import HubAddress, forget_downloads, hub_fault, repository_info
from indexing.progress import notice
from zoo.checkpoint import CONFIG

Files = Mapping[str, Path]  # the name in the bundle -> the file on this machine
_IN_A_NEW_REPOSITORY = {".gitattributes", "README.md"}
_SIGNATURES = {"model": CONFIG, "dataset": MANIFEST, "space": "rzoo/ui/spaces.py"}  # left by an earlier push


def destination(place: str, kind: str, public: bool) -> "Folder | Repository":
    """Checked at once, so that a hopeless push is refused before anything is encoded."""
    if place.startswith("hf://"):
        return Repository(HubAddress.parse(place), kind, public)
    if re.match(r"\w\w+:/|(huggingface|hf)\.co/", place):
        raise InputError(f"write the destination as {HubAddress('OWNER/NAME', kind=kind)}, or name a folder")
    return Folder(Path(place))


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{path} already exists and is not an empty folder: choose another, or delete it first")

    def __str__(self) -> str:
        return f"the folder {self.path}"

    def stale(self, files: Files, ours: Sequence[str]) -> list[str]:
        return []

    def put(self, files: Files, stale: Sequence[str]) -> str:
        with atomic_path(self.path.resolve()) as scratch:
            for name, source in files.items():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, scratch / name)
        return str(self.path)


class Repository:
    def __init__(self, address: HubAddress, kind: str, public: bool) -> None:
        if address.revision or address.path or address.kind not in (kind, "model"):
            raise InputError(f"write the destination as {HubAddress('OWNER/NAME', kind=kind)}")
        self.address, self._api = replace(address, kind=kind), HfApi()
        with self._explained():
            try:
                self._known = repository_info(self.address)
            except RepositoryNotFoundError:
                self._known = None
        self._there = [sibling.rfilename for sibling in self._known.siblings or ()] if self._known else []
        if set(self._there) - _IN_A_NEW_REPOSITORY and _SIGNATURES[kind] not in self._there:
            raise InputError(f"{self.address} holds other work, which a push would overwrite: choose another name")
        self.private = bool(self._known.private) if self._known else not public
        if not self.private and not public:
            raise InputError(f"{self.address} exists and is public: add --public to publish there")
        if self.private and public:
            notice(f"{self.address} stays private: opening it would also open its history, so do that on the Hub")

    def __str__(self) -> str:
        return f"{self.address} ({'existing' if self._known else 'new'}, {'private' if self.private else 'PUBLIC'})"

    def stale(self, files: Files, ours: Sequence[str]) -> list[str]:
        """What an earlier push left, among the files that match the patterns `ours`."""
        return [name for name in self._there if name not in files and any(fnmatch(name, known) for known in ours)]

    def put(self, files: Files, stale: Sequence[str]) -> str:
        """The address of the new commit. An interrupted push changes nothing, and sent files are not sent again."""
        repository, kind = self.address.repository, self.address.kind
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*about to commit a data file")  # Parquet outside a data set
            if not self._known:
                sdk = "gradio" if kind == "space" else None
                self._api.create_repo(repository, repo_type=kind, private=self.private, space_sdk=sdk)
            changes = [CommitOperationAdd(name, str(path)) for name, path in files.items()]
            removals = [CommitOperationDelete(name, is_folder=False) for name in stale]
            commit = self._api.create_commit(
                repository, [*changes, *removals], commit_message="Publish with Retrieval Zoo", repo_type=kind
            )
            forget_downloads(self.address)
        return str(replace(self.address, revision=commit.oid))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
            raise InputError(f"cannot publish to {self.address}: {hub_fault(error)}") from error
