"""Servers on loopback that stand in for a shop's picture host and for the Hugging Face Hub."""

import base64
import hashlib
import io
import json
import re
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@contextmanager
def serving(answer):
    """Yield the address of a server whose answer(method, path, headers, body) gives (status, headers, body).

    The address's parameters are in `headers.query`.
    """

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            self.headers.query = dict(parse_qsl(urlsplit(self.path).query))
            status, headers, body = answer(self.command, unquote(urlsplit(self.path).path), self.headers, sent)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_GET = do_HEAD = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, *_):  # a client that hangs up on a large file
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@dataclass
class Website:
    """`pages` maps a path to its bytes, or to a function that gives the whole answer."""

    pages: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    url: str = ""

    def __call__(self, method, path, headers, body):
        self.requests.append(path)
        page = self.pages.get(path)
        return page() if callable(page) else (404, {}, b"") if page is None else (200, {}, page)


@dataclass
class Repository:
    private: bool
    sdk: str | None = None
    commits: dict = field(default_factory=dict)  # sha -> {path: bytes}, oldest first

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((list(self.commits), sorted(files.items()))).encode()).hexdigest()] = files


class Hub:
    """The routes that huggingface_hub uses to create, commit (plain and LFS), list and download."""

    TOKEN = "hf_standin"
    _NAME = r"(?P<name>[\w.-]+/[\w.-]+?)"

    def __init__(self):
        self.repositories, self.large, self.requests, self.url = {}, {}, [], ""
        self.failing = None  # the name of a file that cannot be fetched

    def add(self, kind, name, files, private=False, sdk=None):
        repository = self.repositories[kind, name] = Repository(private, sdk)
        repository.commit({".gitattributes": b"", **files})
        return repository

    def __call__(self, method, path, headers, body):
        self.requests.append((method, path))
        signed_in = headers.get("Authorization") == f"Bearer {self.TOKEN}"
        if method == "PUT":
            self.large[hashlib.sha256(body).hexdigest()] = body
            return 200, {}, b""
        if method == "POST" and not signed_in:
            return 401, {"X-Error-Message": "Invalid username or password."}, {}
        if path == "/api/validate-yaml":
            return self._validate(json.loads(body)["content"])
        if path == "/api/repos/create":
            return self._create(json.loads(body))
        api, files = rf"/api/(?P<kind>model|dataset|space)s/{self._NAME}", rf"(/(?P<kind>dataset|space)s)?/{self._NAME}"
        for pattern, handle in [
            (rf"{api}(/revision/(?P<revision>[^/]+))?", self._info),
            (rf"{api}/tree/(?P<revision>[^/]+)", self._tree),
            (rf"{api}/preupload/main", self._preupload),
            (rf"{api}/commit/main", self._commit),
            (rf"{files}\.git/info/lfs/objects/batch", self._batch),
            (rf"{files}/resolve/(?P<revision>[^/]+)/(?P<file>.+)", self._resolve),
        ]:
            if match := re.fullmatch(pattern, path):
                repository = self.repositories.get((match["kind"] or "model", match["name"]))
                if repository is None or (repository.private and not signed_in):
                    return 404 if signed_in else 401, {"X-Error-Code": "RepoNotFound"}, {}
                sha = match.groupdict().get("revision") or "main"
                sha = repository.head if sha == "main" else sha
                if sha not in repository.commits:
                    return 404, {"X-Error-Code": "RevisionNotFound"}, {}
                return handle(repository, sha, match, body)
        return 404, {}, {}

    def _validate(self, card):
        import yaml

        valid = card.startswith("---\n") and isinstance(yaml.safe_load(card.split("---\n")[1]), dict)
        return 200 if valid else 400, {}, {"errors": [] if valid else [{"message": "no YAML header"}]}

    def _create(self, asked):
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        if (kind, name) in self.repositories:
            return 409, {}, {}
        self.add(kind, name, {}, private=asked.get("visibility") == "private", sdk=asked.get("sdk"))
        return 200, {}, {"url": f"{self.url}/{'' if kind == 'model' else kind + 's/'}{name}"}

    def _info(self, repository, sha, match, body):
        siblings = [{"rfilename": name} for name in repository.commits[sha]]
        return 200, {}, {"id": match["name"], "sha": sha, "private": repository.private, "siblings": siblings}

    def _tree(self, repository, sha, match, body):
        files = repository.commits[sha].items()
        return 200, {}, [{"type": "file", "path": name, "size": len(data), "oid": _oid(data)} for name, data in files]

    def _preupload(self, repository, sha, match, body):
        def mode(name):
            return "lfs" if name.endswith((".zip", ".npy", ".safetensors", ".parquet")) else "regular"

        names = [file["path"] for file in json.loads(body)["files"]]
        return 200, {}, {"files": [{"path": name, "uploadMode": mode(name), "shouldIgnore": False} for name in names]}

    def _batch(self, repository, sha, match, body):
        upload = {"actions": {"upload": {"href": f"{self.url}/upload"}}}
        objects = [entry | ({} if entry["oid"] in self.large else upload) for entry in json.loads(body)["objects"]]
        return 200, {}, {"objects": objects}

    def _commit(self, repository, sha, match, body):
        files = dict(repository.files)
        for change in map(json.loads, body.splitlines()):
            key, value = change["key"], change["value"]
            if key == "deletedFile":
                del files[value["path"]]
            elif key != "header":
                files[value["path"]] = base64.b64decode(value["content"]) if key == "file" else self.large[value["oid"]]
        repository.commit(files)
        place = f"{'' if match['kind'] == 'model' else match['kind'] + 's/'}{match['name']}"
        return 200, {}, {"commitOid": repository.head, "commitUrl": f"{self.url}/{place}/commit/{repository.head}"}

    def _resolve(self, repository, sha, match, body):
        if match["file"] == self.failing:
            return 400, {}, {}
        if (data := repository.commits[sha].get(match["file"])) is None:
            return 404, {"X-Error-Code": "EntryNotFound"}, {}
        return 200, {"X-Repo-Commit": sha, "ETag": f'"{_oid(data)}"'}, data


def zipped(files, folder="repository-commit"):
    """As GitHub packs a commit."""
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        for name, data in files.items():
            packed.writestr(f"{folder}/{name}", data)
    return archive.getvalue()


def _oid(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
