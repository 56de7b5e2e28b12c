"""One file over HTTP, within limits of size and time."""

import ipaddress
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx

from indexing.errors import InputError, first_line

_SILENCE = httpx.Timeout(30, connect=5)


class Unreachable(InputError):
    """The fault is the server's or the network's, not the file's. A `passing` one is worth another try."""

    def __init__(self, cause: str, passing: bool) -> None:
        super().__init__(cause)
        self.passing = passing


def web_client(public_only: bool = False) -> httpx.Client:
    """With `public_only`, for links that a stranger wrote, neither they nor their redirects reach a private network."""
    hooks = {"request": [_refuse_private_address] if public_only else []}
    return httpx.Client(
        timeout=_SILENCE, follow_redirects=True, headers={"User-Agent": "retrieval-zoo"}, event_hooks=hooks
    )


def fetch(
    client: httpx.Client,
    link: str,
    target: Path,
    max_bytes: int,
    max_seconds: float,
    received: Callable[[int], None] = lambda count: None,
) -> None:
    """Write the answer to `target`, telling `received` the bytes so far. Errors name the cause but not the link."""
    deadline = time.monotonic() + max_seconds
    try:
        with client.stream("GET", link) as response, target.open("wb") as file:
            if not response.is_success:
                cause = f"HTTP {response.status_code} {response.reason_phrase}".strip()
                busy = response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS
                raise Unreachable(cause, passing=True) if busy else InputError(cause)
            for chunk in response.iter_bytes():
                if file.tell() + len(chunk) > max_bytes:
                    raise InputError(f"over the limit of {max_bytes // 2**20} MB")
                if time.monotonic() > deadline:
                    raise Unreachable(f"not finished after {max_seconds:.0f} s", passing=False)
                file.write(chunk)
                received(file.tell())
    except httpx.TransportError as error:
        dropped = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
        raise Unreachable(f"no answer ({first_line(error)})", passing=dropped) from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise InputError(first_line(error)) from error


def _refuse_private_address(request: httpx.Request) -> None:
    with suppress(socket.gaierror):  # then the request itself fails, or a proxy resolves the name
        for *_, address in socket.getaddrinfo(request.url.host, None):
            if not ipaddress.ip_address(address[0]).is_global:
                raise InputError("it leads into a private network")
