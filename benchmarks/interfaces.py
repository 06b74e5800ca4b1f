"""What an owner waits for: python -m benchmarks.interfaces CORPUS.txt...

Times each command and page on each corpus, then a harvest beside a plain Mastodon.py loop. Linux only.
"""

import compileall
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import requests

from benchmarks.fleet import memory
from benchmarks.speed import lines, timed
from tests.deployment import Deployment, wait_until
from tests.fakes.mastodon import FakeMastodon
from tests.servers.local import free_port

HARVESTED = 10_000
PLAIN_LOOP = """
import sys
from mastodon import Mastodon
api = Mastodon(api_base_url=sys.argv[1])
page, count = api.account_statuses(api.account_lookup("alice"), limit=40), 0
while page:
    count += len(page)
    page = api.fetch_next(page)
assert count == int(sys.argv[2])
"""


class WordyMastodon(FakeMastodon):
    """Adds the fields that a real server sends and Mynah has no use for."""

    def _account(self, account: Any) -> dict[str, Any]:
        pictures = dict.fromkeys(["avatar", "avatar_static", "header", "header_static"], f"{self.url}/a.png")
        flags = dict.fromkeys(["discoverable", "indexable", "group", "noindex", "hide_collections"], False)
        dates = {"created_at": "2022-11-01T00:00:00.000Z", "last_status_at": "2026-12-31"}
        rest = {"followers_count": 120, "following_count": 80, "emojis": [], "roles": []}
        return super()._account(account) | pictures | flags | dates | rest

    def _status(self, post: Any) -> dict[str, Any]:
        counts = dict.fromkeys(["replies_count", "reblogs_count", "favourites_count"], 0)
        lists: dict[str, Any] = {key: [] for key in ("media_attachments", "mentions", "tags", "emojis")}
        nulls = dict.fromkeys(["in_reply_to_account_id", "edited_at", "card", "poll"])
        rest = {"sensitive": False, "language": "en", "application": {"name": "Web", "website": None}}
        return super()._status(post) | counts | lists | nulls | rest


def succeed(here: Deployment, *arguments: object) -> str:
    result = here.mynah(*arguments, stdin=subprocess.DEVNULL)
    if result.returncode:
        sys.exit(result.stderr)
    return str(result.stdout)


def time_owner(here: Deployment, corpus: Path) -> dict[str, float]:
    run = partial(succeed, here)
    here.env["MYNAH_WEB"] = f"127.0.0.1:{free_port()}"
    times = {"`import`": timed(lambda: run("import", corpus))}
    times["`generate --from`"] = timed(lambda: run("generate", "--from", corpus))
    word = list(json.loads(run("chain", "--json")))[20]
    (here.folder / "message").write_text(word, encoding="utf-8")
    commands = ["--help", "generate", "generate -n 100", f"generate --about {word}", f"chain {word}", "post"]
    for command in [*commands, "explain", "status", "export", "forget --match zzyzx"]:
        label = command.replace(f" {word}", " WORD") if command.endswith(word) else command
        times[f"`{label}`"] = timed(partial(run, *command.split(" ")), 3)
    times["`chat`, one line"] = timed(lambda: here.mynah("chat", stdin=(here.folder / "message").open()), 3)
    with here.service():
        wait_until(lambda: "Next post" in here.log)
        pages = {"overview": "", "posts": "posts", "playground": "playground", "chain": f"chain?words={word}"}
        get = log_in(here)
        times |= {f"Page: {name}": timed(partial(get, path), 5) for name, path in pages.items()}
    return times


def log_in(here: Deployment) -> Callable[[str], None]:
    browser = requests.Session()
    browser.get(succeed(here, "page").strip(), timeout=30)
    base = f"http://{here.env['MYNAH_WEB']}/bots/mynah/"
    return lambda path: browser.get(base + path, timeout=60, allow_redirects=False).raise_for_status()


def time_harvest(here: Deployment, posts: list[str]) -> None:
    with WordyMastodon() as server:
        server.add_posts("alice", posts)
        here.write("mynah", server, sources=server.source("alice"), targets="mastodon")
        ours = timed(lambda: succeed(here, "harvest"))
        loop = [sys.executable, "-c", PLAIN_LOOP, server.url, str(len(posts))]
        theirs = timed(lambda: subprocess.run(loop, check=True))
        print(f"\n{len(posts):,} posts: `mynah harvest` {ours:.2f} s, a plain loop {theirs:.1f} s")
        here.env["MYNAH_WEB"] = f"127.0.0.1:{free_port()}"
        with here.service() as process:
            wait_until(server.published)
            log_in(here)("")
            print(
                f"That bot, idle after a post and a look at its page: {memory(process.pid, 'VmRSS'):.0f} MB"
            )


def main(corpora: list[Path]) -> None:
    compileall.compile_dir(Path(__file__).parents[1] / "bot", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        columns = [time_owner(Deployment(Path(folder, corpus.stem)), corpus) for corpus in corpora]
        print(f"| Seconds | {' | '.join(corpus.stem for corpus in corpora)} |\n|---{'|---' * len(corpora)}|")
        for label in columns[0]:
            print(f"| {label} | {' | '.join(f'{column[label]:.2f}' for column in columns)} |")
        largest = max(corpora, key=lambda corpus: corpus.stat().st_size)
        time_harvest(Deployment(Path(folder, "harvest")), lines(str(largest))[:HARVESTED])


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]]) if sys.argv[1:] else sys.exit(__doc__)
