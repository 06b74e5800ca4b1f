"""Many bots in one `mynah run`: python -m benchmarks.fleet CORPUS.txt [BOTS] [SECONDS]

Each bot has 3,000 posts of an account on a fake Mastodon, and one post due at a random time within
SECONDS. All of them harvest, poll for mentions and check their index at the start, as after an outage.
Linux only.
"""

import re
import sys
import tempfile
import time
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from bot.app.fleet import Fleet
from bot.app.learning import harvest
from bot.jobs.timetable import Turn
from bot.jobs.turns import book
from bot.models import Post
from tests.deployment import Deployment
from tests.fakes.mastodon import FakeMastodon
from tests.servers.local import free_port

POSTS = 3000
HEAD_START = timedelta(seconds=30)


def fill(fleet: Fleet) -> None:
    """One bot reads the history, and the others are given what it stored."""
    first, *others = fleet.bots
    pioneer = fleet.open(first)
    harvest(pioneer, lambda *_: None)
    [source] = pioneer.store.sources.all()
    posts = [Post(post.id, post.text, post.ref, post.url) for post in pioneer.store.originals.all()]
    for bot in map(fleet.open, others):
        own = bot.store.sources.ensure(source.id)
        bot.store.sources.update(
            own, address=source.address, profile_ref=source.profile_ref, cursor=source.cursor
        )
        bot.store.originals.add(own.number, posts)
        # A bot that has never harvested holds its first post back until it has.
        harvest(bot, lambda *_: None)
    for bot in map(fleet.open, fleet.bots):
        # So that the service has to read the account and sweep its posts again.
        for key in ("harvested:", "swept:"):
            for rest in bot.store.notes.under(key):
                bot.store.notes.drop(key + rest)


def memory(pid: int, kind: str) -> float:
    return int(re.findall(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def measure(here: Deployment, server: FakeMastodon, bots: int, seconds: int) -> None:
    for number in range(bots):
        here.write(f"bot{number}", server, sources=server.source("alice"), targets="mastodon")
    fleet = Fleet({})
    fill(fleet)
    chance, start = Random(0), datetime.now(UTC) + HEAD_START + timedelta(milliseconds=10 * bots)
    due = {name: start + timedelta(seconds=chance.uniform(0, seconds)) for name in fleet.bots}
    for name, at in due.items():
        book(fleet.open(name), Turn(at, at), datetime.now(UTC))

    here.env["MYNAH_WEB"] = f"127.0.0.1:{free_port()}"
    with here.service() as process:
        give_up = start + timedelta(seconds=seconds + 120)
        while len(server.published()) < bots and datetime.now(UTC) < give_up:
            time.sleep(1)
        peak = memory(process.pid, "VmHWM")
    delays = sorted(
        (server.posts[delivery.ref].created_at - at).total_seconds()
        for name, at in due.items()
        for delivery in fleet.open(name).store.deliveries.of([1])
        if delivery.ref
    )
    print(f"{bots:,} bots, {len(delays):,} posts in {seconds} s; peak memory {peak:.0f} MB")
    print(f"Within 5 s of their time: {sum(delay <= 5 for delay in delays) / bots:.1%}")
    print(f"Delay: median {delays[len(delays) // 2]:.2f} s, 99% {delays[len(delays) * 99 // 100]:.2f} s")


def main(corpus: str, bots: str = "1000", seconds: str = "300") -> None:
    texts = list(dict.fromkeys(Path(corpus).read_text(encoding="utf-8").split("\n")))[-POSTS:]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), FakeMastodon() as server:
        server.add_posts("alice", texts)
        measure(Deployment(Path(folder)), server, int(bots), int(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
