"""Closes the doors that Gradio leaves open: by default it fetches any public address that a visitor names."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rzoo.ui.media import public_folder
from rzoo.ui.uploads import upload_folder

MAX_REQUEST_BYTES = 2**20
_CLOSED_ROUTES = re.compile(r"/gradio_api/(file[=/]\s*https?:|proxy=|process_recording|deep_link)", re.IGNORECASE)


class Guard:
    """ASGI middleware. A request may name only files that were uploaded or that the page itself shows."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _CLOSED_ROUTES.search(scope["path"]):
            await _refusal(403, "This demo serves only its own pictures.")(scope, receive, send)
        elif scope["type"] == "http" and scope["method"] == "POST" and not _is_upload(scope):
            await self._check_body(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _check_body(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = b""
        async for chunk in Request(scope, receive).stream():
            if len(body := body + chunk) > MAX_REQUEST_BYTES:
                return await _refusal(413, "The request is over the limit of 1 MB.")(scope, receive, send)
        try:
            allowed = all(map(_is_ours, _files(json.loads(body or b"null"))))
        except (ValueError, RecursionError):
            return await _refusal(400, "The request is not valid JSON.")(scope, receive, send)
        if not allowed:
            return await _refusal(403, "Upload the file: this demo opens no paths or addresses.")(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)


def _is_upload(scope: Scope) -> bool:
    return scope["path"].removeprefix(scope.get("root_path", "")) == "/gradio_api/upload"


def _refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"detail": message, "error": message}, status)


def _files(value: Any) -> Iterator[Any]:
    """The path of everything in a request that Gradio could take for a file."""
    if isinstance(value, dict) and ("path" in value or str(value.get("url")).startswith("data:")):
        yield None if str(value.get("url")).startswith("data:") else value["path"]
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _files(child)


def _is_ours(path: Any) -> bool:
    if not isinstance(path, str) or not Path(path).is_absolute():
        return False
    return any(Path(path).resolve().is_relative_to(folder) for folder in (upload_folder(), public_folder()))
