"""A seeded year of hourly posts on three networks, by a fake clock: python -m tests.endurance.year [DAYS]."""

import gc
import json
import logging
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from pathlib import Path
from random import Random

import time_machine

from bot.app.wiring import close_databases
from bot.jobs.walk import DOUBTS_TO_CLOSE
from tests import corpus
from tests.fakes.server import QUICK_FAULTS, Fault
from tests.rig import FakeClock, Rig, fake_network

PRIVATE_WORD = "gnome"
# Oversized replies are tested elsewhere, and thousands of them would be most of the run.
FAULTS = [fault for fault in QUICK_FAULTS if fault is not Fault.OVERSIZED]
# SQLAlchemy's caches fill and are emptied by restarts.
SPARE_OBJECTS = 40_000
# The write-ahead log, and then the day's new originals and history.
SPARE_MB, MB_PER_DAY = 10, 0.04


class Author:
    """Posts, edits and deletes on every network, and remembers when each post's words were taken back."""

    def __init__(self, fakes, clock, chance):
        self.fakes, self.clock, self.chance = fakes, clock, chance
        self.numbers = count()
        self.written = set()
        self.taken_back = {}
        self.live = {fake: [fake.add_post("alice", self.text()) for _ in range(200)] for fake in fakes}

    def text(self):
        self.written.add(text := corpus.post(next(self.numbers)))
        return text

    def live_an_hour(self, pace):
        fake, roll = self.chance.choice(self.fakes), self.chance.random() / pace
        if roll < 0.3:
            self.live[fake].append(fake.add_post("alice", self.text()))
        elif roll < 0.33:
            self.fakes[0].add_post("alice", f"{PRIVATE_WORD} {self.text()}", visibility="private")
        elif roll < 0.39:
            post = self.chance.choice(self.live[fake])
            [marker] = corpus.markers_in(post.text)
            self.taken_back[marker] = self.clock.now()
            if roll < 0.36:
                fake.edit_post(post, self.text())
            else:
                fake.delete_post(post)
                self.live[fake].remove(post)
        elif roll < 0.44:
            fake.mention(f"fan{next(self.numbers)}", f"the {self.chance.choice(list(corpus.SUBJECTS))}?")


def simulate(folder, days, *, seed=0, pace=1):
    """Returns the faults found, all of which should be 0, and other figures."""
    with ExitStack() as stack:
        start = datetime(2027, 1, 1, tzinfo=UTC)
        clock = FakeClock(stack.enter_context(time_machine.travel(start, tick=False)))
        fakes = [stack.enter_context(fake_network(name)) for name in ("mastodon", "bluesky", "x")]
        chance = Random(seed)
        author = Author(fakes, clock, chance)
        rig = Rig(folder, clock)
        rig.configure(
            *fakes,
            sources=",".join(fake.source("alice") for fake in fakes),
            targets=",".join(fake.name for fake in fakes),
            post_every="1h",
            replies="true",
            mentions_every="1h",
            timezone="Europe/Berlin",
            x_monthly_reads=20_000,
            x_monthly_posts=1000,
        )
        for number, fake in enumerate(fakes):
            fake.fail_randomly(0.1, seed=seed + number, faults=FAULTS)

        restarts, sizes = 0, []
        rig.start()
        for hour in range(1, days * 24 + 1):
            author.live_an_hour(pace)
            rig.run_until(start + timedelta(hours=hour))
            if chance.random() < 0.02 * pace:
                restarts += 1
                close_databases()
                rig.start()
            if hour % (days * 6) == 0:
                sizes.append(_size(rig, fakes))
        for fake in fakes:
            fake.heal()
        rig.run_for(f"{DOUBTS_TO_CLOSE}h")
        return _faults(rig, author) | _growth(sizes, days), _figures(fakes, author, restarts, sizes)


def _faults(rig, author):
    posts = [(fake, post) for fake in author.fakes for post in fake.published()]
    stored_ids = {post.id for post in rig.bot().store.originals.all()}
    answered = Counter(post.parent for _, post in posts if post.parent)
    return {
        "doubled posts": len(posts) - len({(fake, post.text) for fake, post in posts}),
        "copies": sum(post.text in author.written for _, post in posts),
        "private words": sum(PRIVATE_WORD in post.text for _, post in posts)
        + rig.on_disk().count(PRIVATE_WORD.encode()),
        "words taken back": sum(
            author.taken_back.get(marker, post.created_at) < post.created_at
            for _, post in posts
            for marker in corpus.markers_in(post.text)
        ),
        "posts never harvested": sum(
            post.id not in stored_ids for live in author.live.values() for post in live
        ),
        "mentions not answered once": sum(
            answered[post] != 1 for fake in author.fakes for post in fake.mentions
        ),
        "silences over three hours": sum(gap > 3 for fake in author.fakes for gap in _gaps(fake)),
    }


def _figures(fakes, author, restarts, sizes):
    return {
        "posts": {fake.name: len(_gaps(fake)) + 1 for fake in fakes},
        "longest silence, hours": round(max(gap for fake in fakes for gap in _gaps(fake)), 2),
        "mentions": sum(len(fake.mentions) for fake in fakes),
        "taken back": len(author.taken_back),
        "requests": sum(fake.request_count for fake in fakes),
        "restarts": restarts,
        "by quarter": [{key: round(value, 1) for key, value in size.items()} for size in sizes],
    }


def _gaps(fake):
    times = [post.created_at for post in fake.published() if not post.parent]
    return [(later - earlier) / timedelta(hours=1) for earlier, later in pairwise(times)]


def _size(rig, fakes):
    """Memory is counted in objects, less the fakes' own: they share this process and keep every post."""
    for fake in fakes:
        fake.requests.clear()
    gc.collect()
    objects = len(gc.get_objects()) - sum(len(fake.posts) for fake in fakes)
    return {"disk_mb": len(rig.on_disk()) / 2**20, "objects": objects}


def _growth(sizes, days):
    return {
        "memory that keeps growing": int(sizes[-1]["objects"] > sizes[0]["objects"] + SPARE_OBJECTS),
        "disk beyond its bound": int(sizes[-1]["disk_mb"] > SPARE_MB + days * MB_PER_DAY),
    }


if __name__ == "__main__":
    logging.getLogger("mynah").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        faults, figures = simulate(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 365)
    print(json.dumps(faults | figures, indent=1))
    sys.exit(any(faults.values()))
