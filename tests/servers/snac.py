"""A throwaway snac, a small real server with Mastodon's API, on loopback.

It cannot delete, ignores idempotency keys and the paging of an account's posts, and takes up to
30 s to notify a mention. It federates, so keep other servers' handles out of test posts.
"""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.servers.local import TOOLS, free_port, program, running


@contextmanager
def snac_server(base: Path, users: Sequence[str] = ("bot", "alice")) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields the server's URL and each user's token. Its files go under `base`."""
    snac = program("snac", TOOLS / "snac/usr/bin", fix="run tests/servers/install-snac.sh")
    base.mkdir(parents=True, exist_ok=True)
    home = base / "snac"
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def run(*arguments: str | Path, answers: Sequence[object] = ()) -> str:
        typed = "".join(f"{answer}\n" for answer in answers)
        return subprocess.check_output([snac, *arguments], input=typed, text=True, timeout=60)

    # It asks for an address, a port, a host name, a URL prefix and an e-mail address.
    run("init", home, answers=["127.0.0.1", port, f"127.0.0.1:{port}", "", ""])
    _configure(home / "server.json")
    passwords = {user: re.findall(r"password is (\S+)", run("adduser", home, user))[0] for user in users}
    with running([snac, "httpd", home], base / "snac.log", lambda: _answers(url)):
        yield url, {user: _token(url, user, password) for user, password in passwords.items()}


def _configure(file: Path) -> None:
    changes = {
        # It delivers mentions to itself, at the address it advertises.
        "protocol": "http",
        # With fewer, those deliveries time out behind a burst of posts.
        "num_threads": 64,
        "disable_inbox_collection": True,
        "disable_email_notifications": True,
    }
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def _answers(url: str) -> bool:
    try:
        return requests.get(f"{url}/api/v1/instance", timeout=5).ok
    except requests.RequestException:
        return False


def _token(url: str, user: str, password: str) -> str:
    reply = requests.post(f"{url}/oauth/x-snac-get-token", {"login": user, "passwd": password}, timeout=30)
    reply.raise_for_status()
    return reply.text.strip()
