"""Bluesky's own server code on loopback: a PLC directory, a PDS and an AppView.

It takes a while to start and needs 500 MB, so tests share one. Notifications and profiles
trail a write by a second or two. A reply without a mention may notify nobody if it is sent before
its parent is indexed. Use only handles that end in ".test": it looks others up in DNS.
"""

import atexit
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.servers.local import TOOLS, program, running, scratch_folder
from tests.servers.postgres import postgres


class BlueskyServer(NamedTuple):
    url: str
    directory_url: str


@contextmanager
def bluesky_server() -> Iterator[BlueskyServer]:
    node = program("node", TOOLS / "node/bin", fix="run tests/servers/install-bluesky.sh")
    with postgres() as database, scratch_folder("bluesky") as home:
        urls = home / "urls.json"
        command = [node, Path(__file__).with_name("launch.mjs"), urls]
        environment = os.environ | {"DB_POSTGRES_URL": database, "TMPDIR": str(home)}
        with running(command, home / "log", urls.exists, cwd=TOOLS / "bluesky", env=environment):
            yield BlueskyServer(**json.loads(urls.read_text()))


@cache
def shared_bluesky_server() -> BlueskyServer:
    """Runs until this process ends. Tests stay apart by making accounts of their own."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(bluesky_server())
