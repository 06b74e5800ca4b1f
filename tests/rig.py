"""One bot in a scratch folder, whose service is stepped by a fake clock."""

from datetime import timedelta
from importlib import import_module
from random import Random

from bot.app import learning, schedule, status
from bot.app.wiring import open_bot
from bot.jobs import run_if_due
from bot.jobs.context import Clock
from bot.settings import load, values


def fake_network(name, *arguments):
    return getattr(import_module(f"tests.fakes.{name}"), f"Fake{name.title()}")(*arguments)


class FakeClock(Clock):
    def __init__(self, traveller):
        self.move_to = traveller.move_to

    def sleep(self, seconds):
        self.move_to(self.now() + timedelta(seconds=seconds))

    def skip(self, length):
        self.move_to(self.now() + values.duration(length))


class Rig:
    def __init__(self, folder, clock):
        self.folder = folder
        self.clock = clock
        self.env = {}
        self._random = Random(0)
        self.configure(data_dir=folder / "data", timezone="UTC")

    def configure(self, *fakes, **settings):
        """The fakes' credentials, and settings by their short names. None removes one."""
        for fake in fakes:
            self.env |= fake.env
        self.env |= {f"MYNAH_{key.upper()}": str(value or "") for key, value in settings.items()}
        self.settings = load(None, self.env)

    def connect(self, fake, posts, **settings):
        """Learns from alice on this network, and posts to it."""
        added = fake.add_posts("alice", posts)
        fake.accounts.get("alice") or fake.add_account("alice")
        self.configure(fake, **{"sources": fake.source("alice"), "targets": fake.name} | settings)
        return added

    def bot(self, *, eager=True):
        bot = open_bot(self.settings, eager=eager, seed=self._random.getrandbits(32))
        bot.clock = self.clock
        return bot

    def import_posts(self, posts, name="posts.txt"):
        (self.folder / name).write_text("\n".join(posts), encoding="utf-8")
        return learning.import_exports(self.bot(), [self.folder / name], learning.ImportOptions())

    def harvest(self):
        """Each source's tally and problem."""
        return list(learning.harvest(self.bot(), lambda *_: None).values())

    def texts(self):
        return sorted(post["text"] for post in learning.export(self.bot()))

    def status(self):
        return status.status(self.bot())

    def on_disk(self):
        return b"\n".join(path.read_bytes() for path in self.settings.data_dir.rglob("*") if path.is_file())

    def start(self):
        """As `mynah run` does when it starts, or starts again."""
        schedule.enrol(self.bot(eager=False))
        self.run_until(self.clock.now())

    def run_for(self, length):
        self.run_until(self.clock.now() + values.duration(length))

    def run_until(self, end):
        agenda, runs_at_this_moment = self.bot().store.agenda, 0
        while True:
            now = self.clock.now()
            entries = sorted(agenda.all().values(), key=lambda entry: (not entry.is_due(now), entry.due_at))
            if not entries[0].is_due(now):
                if entries[0].due_at > end:
                    break
                self.clock.move_to(entries[0].due_at + timedelta(milliseconds=1))
                runs_at_this_moment = 0
            runs_at_this_moment += 1
            assert runs_at_this_moment < 200, f"the {entries[0].job} job is spinning"
            run_if_due(self.bot(eager=False), entries[0].job)
        self.clock.move_to(max(end, self.clock.now()))
        crashes = [
            key for key in self.bot().store.notes.under("trouble:job:").values() if "unexpected" in key[1]
        ]
        assert not crashes
