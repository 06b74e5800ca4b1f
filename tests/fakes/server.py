"""A real HTTP server on loopback that routes, records, and misbehaves on request."""

import json
import random
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self
from urllib.parse import parse_qs, unquote, urlsplit


class Fault(Enum):
    # The request is not carried out.
    RATE_LIMIT = auto()
    SERVER_ERROR = auto()
    HTML_PAGE = auto()
    DROP_BEFORE = auto()
    HANG = auto()
    # The request is carried out, and its reply is lost.
    ERROR_AFTER = auto()
    DROP_AFTER = auto()
    TRICKLE = auto()
    TRUNCATED = auto()
    OVERSIZED = auto()
    WRONG_SHAPE = auto()
    # These wait for a route that lists them, which finds them in `Request.fault`.
    EMPTY_PAGE = auto()
    SHORT_PAGE = auto()
    STUCK_CURSOR = auto()
    IGNORE_KEY = auto()


PAGE_FAULTS = (Fault.EMPTY_PAGE, Fault.SHORT_PAGE, Fault.STUCK_CURSOR)
ROUTE_FAULTS = (*PAGE_FAULTS, Fault.IGNORE_KEY)
# These last until the client gives up, so lower `bot.platforms.transport.DEADLINE` first.
SLOW_FAULTS = (Fault.HANG, Fault.TRICKLE)
QUICK_FAULTS = tuple(fault for fault in Fault if fault not in SLOW_FAULTS)


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, list[str]]
    headers: Message
    body: bytes
    fault: Fault | None = None

    def param(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[0]

    @property
    def data(self) -> Any:
        """The body, whether JSON or a form."""
        if "json" in self.headers.get("Content-Type", ""):
            return json.loads(self.body)
        return {name: values[0] for name, values in parse_qs(self.body.decode(), True).items()}

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


@dataclass
class Reply:
    """A body that is not bytes is sent as JSON."""

    body: Any = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Refusal(Exception):
    """Ends a route early with this reply."""

    def __init__(self, status: int, body: Any, headers: dict[str, str] | None = None) -> None:
        self.reply = Reply(body, status, headers or {})


def route(pattern: str, faults: Iterable[Fault] = ()) -> Callable:
    """Marks a method as the answer to "GET /path/(group)". It returns a `Reply`, or just the body."""

    def mark(method: Callable) -> Callable:
        method.route = (re.compile(pattern), tuple(faults))
        return method

    return mark


class FakeServer:
    """Serves from construction until `close`, or the end of a `with` block."""

    # How long a RATE_LIMIT fault tells the client to wait, in seconds.
    rate_limit_wait = 300

    def __init__(self) -> None:
        # The latest only, so that a long simulation stays small.
        self.requests: deque[Request] = deque(maxlen=2000)
        self.request_count = 0
        # Held while a route runs.
        self.lock = threading.RLock()
        self._routes = [
            (*method.route, getattr(self, name))
            for name in dir(type(self))
            if hasattr(method := getattr(type(self), name), "route")
        ]
        self._planned: list[tuple[Fault | Reply, str]] = []
        self._chance: tuple[float, random.Random, tuple[Fault, ...]] | None = None
        self._crashes: list[Exception] = []
        self._listener = _Listener.on_fresh_port(self)
        self.host = f"127.0.0.1:{self._listener.server_address[1]}"
        self.url = f"http://{self.host}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops serving, and raises whatever a route raised, which the client saw only as a 500."""
        self._listener.stop()
        if self._crashes:
            raise self._crashes.pop(0)

    @property
    def open_connections(self) -> int:
        return len(self._listener.connections)

    def fail_next(self, fault: Fault | Reply, *, on: str = "", times: int = 1) -> None:
        """Spoils, or answers with a given reply, the next requests whose "METHOD /path" matches `on`."""
        with self.lock:
            self._planned += [(fault, on)] * times

    def fail_randomly(self, rate: float, *, seed: int = 0, faults: Iterable[Fault] = QUICK_FAULTS) -> None:
        self._chance = (rate, random.Random(seed), tuple(faults))

    def heal(self) -> None:
        with self.lock:
            self._planned.clear()
            self._chance = None

    def rate_limit_reply(self, reset: float) -> Reply:
        """The network's own form of a 429 that ends at the epoch time `reset`."""
        return Reply({"error": "Too many requests"}, 429, {"Retry-After": str(round(reset - time.time()))})

    def not_found(self, request: Request) -> Reply:
        return Reply({"error": "Not found"}, 404)

    def handle(self, request: Request, run_route: Callable[[], Reply]) -> Reply:
        """Override to do something for every request."""
        return run_route()

    def _answer(self, request: Request) -> Reply:
        with self.lock:
            self.requests.append(request)
            self.request_count += 1
            method, arguments, own_faults = self._match(request)
            fault = self._draw_fault(request, own_faults)
            if isinstance(fault, Reply):
                return fault
            request.fault = fault
            if fault is Fault.RATE_LIMIT:
                return self.rate_limit_reply(time.time() + self.rate_limit_wait)
            if fault is Fault.HTML_PAGE:
                return Reply(b"<html><h1>Back soon</h1></html>", 200, {"Content-Type": "text/html"})
            if fault in (Fault.SERVER_ERROR, Fault.DROP_BEFORE, Fault.HANG):
                return Reply({"error": "Service unavailable"}, 503)
            reply = self._run(request, method, arguments)
        if fault is Fault.ERROR_AFTER:
            return Reply({"error": "Internal server error"}, 500)
        return Reply([["unexpected"], 7]) if fault is Fault.WRONG_SHAPE else reply

    def _run(self, request: Request, method: Callable, arguments: tuple[str, ...]) -> Reply:
        def run_route() -> Reply:
            try:
                result = method(request, *arguments)
            except Refusal as refusal:
                return refusal.reply
            return result if isinstance(result, Reply) else Reply(result)

        try:
            return self.handle(request, run_route)
        except Refusal as refusal:
            return refusal.reply
        except Exception as crash:
            self._crashes.append(crash)
            return Reply({"error": "The fake crashed"}, 500)

    def _match(self, request: Request) -> tuple[Callable, tuple[str, ...], tuple[Fault, ...]]:
        line = str(request).rstrip("/")
        for pattern, faults, method in self._routes:
            if match := pattern.fullmatch(line):
                return method, match.groups(), faults
        return self.not_found, (), ()

    def _draw_fault(self, request: Request, own_faults: tuple[Fault, ...]) -> Fault | Reply | None:
        def applies(fault: Fault | Reply) -> bool:
            return fault in own_faults or fault not in ROUTE_FAULTS

        for index, (fault, on) in enumerate(self._planned):
            if applies(fault) and re.search(on, str(request)):
                del self._planned[index]
                return fault
        if self._chance:
            rate, generator, faults = self._chance
            if generator.random() < rate and (possible := list(filter(applies, faults))):
                return generator.choice(possible)
        return None


class _Listener(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256
    # Rate limits are remembered by address for the whole process, so no two fakes share a port.
    _used_ports: set[int] = set()  # noqa: RUF012

    def __init__(self, fake: FakeServer) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.fake = fake
        self.connections: set[socket.socket] = set()
        self._stopped = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    @classmethod
    def on_fresh_port(cls, fake: FakeServer) -> Self:
        while (listener := cls(fake)).server_address[1] in cls._used_ports:
            listener.server_close()
        cls._used_ports.add(listener.server_address[1])
        listener._thread.start()
        return listener

    def _serve(self) -> None:
        while not self._stopped:
            self.handle_request()

    def stop(self) -> None:
        if self._stopped:
            return
        self._stopped = True
        # Wakes the thread at once, where `serve_forever` would poll.
        socket.create_connection(self.server_address).close()
        self._thread.join()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            with suppress(OSError):
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def _serve(self) -> None:
        url = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError("the client died in mid-request")
        request = Request(self.command, unquote(url.path), parse_qs(url.query, True), self.headers, body)
        reply = self.server.fake._answer(request)
        self._send(reply, request.fault)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _send(self, reply: Reply, fault: Fault | None) -> None:
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {
            "Content-Type": "application/json",
            "Content-Length": str(2**32 if fault is Fault.OVERSIZED else len(body)),
            "Date": formatdate(time.time(), usegmt=True),
            **reply.headers,
        }
        lines = [f"{name}: {value}\r\n" for name, value in headers.items() if value]
        head = f"HTTP/1.1 {reply.status} Fake\r\n{''.join(lines)}\r\n".encode()
        match fault:
            case Fault.DROP_BEFORE | Fault.DROP_AFTER:
                pass
            case Fault.HANG:
                self.rfile.read(1)
            case Fault.TRUNCATED:
                self.wfile.write(head + body[: len(body) // 2])
            case Fault.TRICKLE:
                self.wfile.write(head.replace(b"Content-Length: ", b"Content-Length: 10"))
                self._flood(b" ", pause=0.01)
            case Fault.OVERSIZED:
                self.wfile.write(head)
                self._flood(b" " * 2**16, pause=0)
            case _:
                self.wfile.write(head + body)
                return
        self.close_connection = True

    def _flood(self, chunk: bytes, pause: float) -> None:
        """Ends when the client hangs up."""
        while True:
            self.wfile.write(chunk)
            time.sleep(pause)

    def log_message(self, *_: object) -> None:
        pass
