import logging
import os
import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import time_machine

from bot.settings.values import is_loopback
from bot.store.opening import close_databases
from tests.rig import FakeClock, Rig, fake_network


def _refuse_other_hosts(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else None
    if isinstance(host, str) and not is_loopback(host):
        raise RuntimeError(f"A test tried to reach {host}; tests talk to loopback only")


sys.addaudithook(_refuse_other_hosts)


@pytest.fixture(autouse=True)
def _isolated(monkeypatch):
    """No test sees the developer's settings, or another test's logging and databases."""
    for key in [key for key in os.environ if key.startswith("MYNAH_")]:
        monkeypatch.delenv(key)
    handlers = logging.root.handlers[:]
    yield
    logging.root.handlers[:] = handlers
    logging.getLogger("mynah").setLevel(logging.NOTSET)
    close_databases()


@pytest.fixture
def fake_clock():
    """Stands still at noon on a Monday, for the bot and the fakes alike."""
    with time_machine.travel(datetime(2027, 3, 1, 12, tzinfo=UTC), tick=False) as traveller:
        yield FakeClock(traveller)


@pytest.fixture
def start_fake():
    with ExitStack() as stack:
        yield lambda name, *arguments: stack.enter_context(fake_network(name, *arguments))


@pytest.fixture
def rig(tmp_path, fake_clock):
    return Rig(tmp_path, fake_clock)
