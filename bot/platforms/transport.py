"""The HTTP session that client libraries are given: bounded in time and size, and careful with tokens."""

import http.client
import io
import socket
import ssl
import time
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from bot.errors import Unavailable
from bot.settings.values import is_loopback

# Seconds for connecting, and again for the whole reply, however slowly it trickles in.
DEADLINE = 30.0
# Bytes of a reply, after decompression. A page of posts is a few hundred kilobytes.
MAX_BODY = 16 * 2**20
USER_AGENT = "Mynah"


class ErrorReply(Exception):
    """Carries a reply that is no success past the client library, which would drop its details."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__(response.status_code)
        self.response = response


class Session(requests.Session):
    """Returns a whole 2xx reply, or raises `ErrorReply` or `Unavailable`.

    Each request has a connection of its own: adapters are never closed, and snac drops
    connections without saying so.
    """

    def __init__(self) -> None:
        super().__init__()
        self.headers.update({"User-Agent": USER_AGENT, "Accept": "application/json", "Connection": "close"})
        self.max_redirects = 3
        adapter = _BoundedAdapter()
        self.mount("https://", adapter)
        self.mount("http://", adapter)

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        host = urlsplit(url).netloc
        # Without an `auth`, requests would send what ~/.netrc has for the host.
        options["auth"] = options.get("auth") or (lambda request: request)
        started = time.monotonic()
        try:
            response = super().request(method, url, **options)
        except (OSError, ValueError) as error:
            # The library's own message may quote the request.
            raise Unavailable(f"{host} {_failure(error, time.monotonic() - started)}") from None
        finally:
            self.close()
        if not 200 <= response.status_code < 300:
            raise ErrorReply(response)
        return response

    def get_redirect_target(self, response: requests.Response) -> str | None:
        """Only a read is redirected, and only a public discovery document to another server."""
        target = super().get_redirect_target(response)
        if target is None or response.request.method != "GET":
            return None
        old, new = urlsplit(response.url), urlsplit(urljoin(response.url, target))
        is_discovery = (
            old.path.startswith("/.well-known/") and "Authorization" not in response.request.headers
        )
        return (
            target if old[:2] == new[:2] or (is_discovery and may_refer(old.geturl(), new.geturl())) else None
        )

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """A token is never redirected to another server, so none needs removing, or adding from ~/.netrc."""


def may_refer(origin: str, target: str) -> bool:
    """Whether a server may send us on to `target`. One on the internet may not point at this machine."""
    return is_local(origin) if is_local(target) else target.startswith("https://")


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def _failure(error: Exception, seconds: float) -> str:
    if isinstance(error, requests.Timeout) or seconds >= DEADLINE:
        return f"did not answer within {DEADLINE:g} s"
    if isinstance(error, requests.exceptions.SSLError):
        return "has no valid TLS certificate, or broke off the secure connection"
    if isinstance(error, requests.ConnectionError):
        return "cannot be reached, or dropped the connection"
    return "sent an incomplete or garbled reply"


class _BoundedAdapter(HTTPAdapter):
    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:  # type: ignore[override]
        url = urlsplit(request.url or "")
        if is_local(url.geturl()):
            # A proxy would carry the token off this machine, unencrypted.
            options["proxies"] = {}
        elif url.scheme != "https":
            raise Unavailable(f"{url.netloc} is not asked over plain HTTP; use its https:// address")
        options["timeout"] = DEADLINE
        response = super().send(request, **options)
        with response:
            response._content = _read(response, url.netloc)
        # Or a redirect would reuse the connection just as the server closes it.
        self.close()
        return response

    def get_connection_with_tls_context(self, request: Any, verify: Any, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(request, verify, *args, **options)
        pool.ConnectionCls = _with_deadline(type(pool).ConnectionCls)
        return pool

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        bundle = verify if isinstance(verify, str) else DEFAULT_CA_BUNDLE_PATH
        return host, {"ssl_context": _tls_context(bundle)} if host["scheme"] == "https" else {}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared TLS context verifies. The default would load every root certificate again."""


@cache
def _tls_context(bundle: str) -> ssl.SSLContext:
    if Path(bundle).is_dir():
        return ssl.create_default_context(capath=bundle)
    return ssl.create_default_context(cafile=bundle)


def _read(response: requests.Response, host: str) -> bytes:
    too_large = f"{host} sent a reply of more than {MAX_BODY / 2**20:g} MB"
    if (response.raw.length_remaining or 0) > MAX_BODY:
        raise Unavailable(too_large)
    body = bytearray()
    for chunk in response.iter_content(2**18):
        body += chunk
        if len(body) > MAX_BODY:
            raise Unavailable(too_large)
    return bytes(body)


@cache
def _with_deadline(connection: type) -> type:
    return type(connection.__name__, (connection,), {"response_class": _TimedResponse})


class _TimedResponse(http.client.HTTPResponse):
    """A socket's timeout starts again with every byte. This one runs on, through headers and body."""

    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(_TimedStream(self.fp.detach(), sock))


class _TimedStream(io.RawIOBase):
    def __init__(self, stream: io.RawIOBase, sock: socket.socket) -> None:
        self._stream = stream
        self._socket = sock
        self._end = time.monotonic() + DEADLINE

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        left = self._end - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()
