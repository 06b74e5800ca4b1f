"""Bluesky's own server code on loopback: a PLC directory, a PDS and an AppView.

It takes a while to start and needs 500 MB, so share one per test run. Notifications and profiles
trail a write by a second or two. Use only handles that end in ".test": it looks others up in DNS.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.servers.local import TOOLS, program, running
from tests.servers.postgres import postgres


class BlueskyServer(NamedTuple):
    url: str
    directory_url: str


@contextmanager
def bluesky_server() -> Iterator[BlueskyServer]:
    node = program("node", TOOLS / "node/bin", fix="run tests/servers/install-bluesky.sh")
    with postgres() as database, TemporaryDirectory(prefix="bluesky-") as home:
        urls = Path(home, "urls.json")
        command = [node, Path(__file__).with_name("launch.mjs"), urls]
        environment = os.environ | {"DB_POSTGRES_URL": database, "TMPDIR": home}
        with running(command, Path(home, "log"), urls.exists, cwd=TOOLS / "bluesky", env=environment):
            yield BlueskyServer(**json.loads(urls.read_text()))
