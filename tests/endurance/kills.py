"""Kills the real service at random moments: python -m tests.endurance.kills [KILLS]."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from tests import corpus
from tests.deployment import Deployment, wait_until
from tests.rig import fake_network


def torment(folder, kills, *, seed=0):
    """Returns the faults found, all of which should be 0, and other figures."""
    chance, here = Random(seed), Deployment(folder)
    with ExitStack() as stack:
        # GoToSocial ignores idempotency keys, and X has none.
        fakes = [
            stack.enter_context(fake_network(*n)) for n in (["mastodon", "gotosocial"], ["bluesky"], ["x"])
        ]
        source = fakes[0]
        live = source.add_posts("alice", corpus.posts(300))
        targets = ",".join(fake.name for fake in fakes)
        schedule = {"post_every": "1s", "harvest_every": "1s", "x_monthly_posts": 10_000}
        here.write("alice", *fakes, sources=source.source("alice"), targets=targets, **schedule)
        damaged = cut_sends = 0
        for round_ in range(kills):
            live += source.add_posts("alice", corpus.posts(10, start=300 + 10 * round_))
            source.delete_post(live.pop(chance.randrange(len(live))))
            _run_and_kill(here, fakes, chance)
            damaged += _query(here, "PRAGMA integrity_check") != [("ok",)]
            cut_sends += bool(_query(here, "SELECT 1 FROM deliveries WHERE state = 'unsure'"))

        mended = [here.mynah(command).returncode for command in ("harvest", "post", "post")]
        stored = {json.loads(line)["text"] for line in here.mynah("export").stdout.splitlines()}
        openers = json.loads(here.mynah("chain", "--json").stdout)
        published = [[post.text for post in fake.published()] for fake in fakes]
        recorded = _query(here, "SELECT count(*) FROM deliveries WHERE state = 'sent'")[0][0]
        unknown = _query(here, "SELECT count(*) FROM deliveries WHERE state = 'failed'")[0][0]
    faults = {
        "damaged stores": damaged,
        "failed commands": sum(map(bool, mended)),
        "doubled posts": sum(len(texts) - len(set(texts)) for texts in published),
        "posts recorded but not published": max(0, recorded - sum(map(len, published))),
        "posts published but not recorded": max(0, sum(map(len, published)) - recorded - unknown),
        "posts never harvested": len({post.text for post in live} - stored),
        "differences between store and index": len(set(openers) ^ {text.split()[0] for text in stored}),
    }
    return faults, {"kills": kills, "with a send open": cut_sends, "posts": list(map(len, published))}


def _run_and_kill(here, fakes, chance):
    """Half of the kills come at a random time, and half just after a request, where the danger lies."""

    def sends():
        return sum(request.method == "POST" for fake in fakes for request in list(fake.requests))

    for fake in fakes:
        fake.requests.clear()
    process = here.start("run", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: any(fake.requests for fake in fakes))
        if chance.random() < 0.5:
            time.sleep(chance.uniform(0, 1.5))
        else:
            wanted, deadline = chance.randint(1, 3), time.monotonic() + 15
            while sends() < wanted and time.monotonic() < deadline:
                time.sleep(0.001)
    finally:
        process.kill()
        process.wait()


def _query(here, sql):
    with closing(sqlite3.connect(here.folder / "data/mynah.db")) as database:
        return database.execute(sql).fetchall()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        faults, figures = torment(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200)
    print(json.dumps(faults | figures, indent=1))
    sys.exit(any(faults.values()))
