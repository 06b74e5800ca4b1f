"""Serves the page on threads beside the scheduler."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from bot.app import access
from bot.app.fleet import Fleet
from bot.errors import MynahError

# Enough that a few requests which wait on a slow platform leave room for /healthz.
THREADS = 6
# On top of the scheduler's own time to stop, and still inside Docker's ten seconds.
STOP_SECONDS = 1
_MAX_HEADER_BYTES = 65_536
# Above the site's own limit, which has a page that explains it.
_MAX_BODY_BYTES = 1_000_000

_log = logging.getLogger("mynah")


@contextmanager
def serving(fleet: Fleet) -> Iterator[None]:
    """A page that cannot start costs one line in the log, and the block runs all the same."""
    address, data_dir = fleet.host.web, fleet.host.data_dir
    with ExitStack() as stack:
        if address:
            url = access.page_url(address)
            try:
                stack.enter_context(_server(fleet, address, data_dir))
            except MynahError as error:
                _log.warning("The page at %s is off, and posting goes on. %s", url, error)
            else:
                _log.info("The page is at %s. Run `mynah page` for its login link.", url)
        yield


def _listen(address: tuple[str, int]) -> socket.socket:
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    except (OSError, TypeError) as error:  # A host name that cannot be encoded is a TypeError.
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise MynahError(f"{reason}. Set MYNAH_WEB to another address, or to off, and restart.") from None


@contextmanager
def _server(fleet: Fleet, address: tuple[str, int], data_dir: Path) -> Iterator[None]:
    with _listen(address) as listener:
        from waitress import wasyncore
        from waitress.server import create_server

        from bot.web.site import create_site

        # It warns whenever a request has to wait for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        connections: dict[int, Any] = {}
        server: Any = create_server(
            create_site(fleet, data_dir),
            map=connections,
            sockets=[listener],
            threads=THREADS,
            ident="",
            max_request_header_size=_MAX_HEADER_BYTES,
            max_request_body_size=_MAX_BODY_BYTES,
            # select() fails on descriptors above 1023, which many bots' indexes reach.
            asyncore_use_poll=True,
        )
        loop = threading.Thread(target=server.run, name="page", daemon=True)
        loop.start()
        try:
            yield
        finally:
            server.task_dispatcher.shutdown(timeout=STOP_SECONDS)
            # Sockets may only be closed on the loop's own thread. It ends when none is left.
            server.trigger.pull_trigger(lambda: wasyncore.close_all(connections))
            loop.join(STOP_SECONDS / 2)
