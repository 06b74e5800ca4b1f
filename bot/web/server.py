"""Serves the page on threads beside the scheduler."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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


@contextmanager
def _server(fleet: Fleet, address: tuple[str, int], data_dir: Path) -> Iterator[None]:
    # Imported here, so that a service whose page is off loads neither waitress nor Flask.
    from waitress.server import TcpWSGIServer
    from waitress.task import ThreadedTaskDispatcher
    from waitress.wasyncore import close_all

    from bot.web.site import create_site

    # It warns whenever a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    site, workers = create_site(fleet, data_dir), ThreadedTaskDispatcher()
    host, port = address
    sockets: dict[int, Any] = {}
    try:
        server: Any = TcpWSGIServer(
            site,
            sockets,
            dispatcher=workers,
            listen=f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            ident="",
            max_request_header_size=_MAX_HEADER_BYTES,
            max_request_body_size=_MAX_BODY_BYTES,
            # select() fails on descriptors above 1023, which many bots' indexes reach.
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        close_all(sockets)
        reason = error.strerror if isinstance(error, OSError) else "No such host"
        raise MynahError(f"{reason}. Set MYNAH_WEB to another address, or to off, and restart.") from None
    workers.set_thread_count(THREADS)
    loop = threading.Thread(target=server.run, name="page", daemon=True)
    loop.start()
    try:
        yield
    finally:
        workers.shutdown(timeout=STOP_SECONDS)
        # Sockets may only be closed on the loop's own thread. It ends when none is left.
        with suppress(OSError):  # A loop that was awake already may close the trigger under us.
            server.trigger.pull_trigger(lambda: close_all(sockets))
        loop.join(STOP_SECONDS / 2)
