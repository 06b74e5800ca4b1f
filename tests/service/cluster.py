"""A scheduler and workers as real processes, each with a data folder of its own, as on separate machines."""

import os
import subprocess
import sys
import time
from importlib.resources import files

from bot.app import learning
from bot.app.wiring import open_bot
from bot.settings import choose_bot
from tests.servers.databases import execute

SAMPLE = (files("bot") / "sample.txt").read_text(encoding="utf-8").splitlines()
# Only ever waited out by a test that fails.
PATIENCE = 180


class Cluster:
    def __init__(self, folder, url):
        self.folder = folder
        self.url = url
        self.processes = {}
        (folder / "config").mkdir()

    def environ(self, machine):
        return {
            "MYNAH_CONFIG_DIR": str(self.folder / "config"),
            "MYNAH_DATA_DIR": str(self.folder / machine),
            "MYNAH_DATABASE_URL": self.url,
            "MYNAH_WEB": "off",
            # Lets the database tell whose connection is whose.
            "PGAPPNAME": machine,
        }

    def add_bot(self, name, fake, **settings):
        """One that knows the sample posts, and posts to the fake every second."""
        lines = fake.env | {"MYNAH_TARGETS": fake.name, "MYNAH_POST_EVERY": "1s"}
        lines |= {f"MYNAH_{key.upper()}": value for key, value in settings.items()}
        draft = self.folder / "draft"
        draft.write_text("".join(f"{key}={value}\n" for key, value in lines.items()))
        draft.replace(self.folder / "config" / f"{name}.env")
        learning.import_exports(self.bot(name), [files("bot") / "sample.txt"], learning.ImportOptions())

    def bot(self, name, machine="owner"):
        return open_bot(choose_bot(name, self.environ(machine)))

    def start(self, machine, *arguments):
        with (self.folder / f"{machine}.log").open("a") as log:
            self.processes[machine] = subprocess.Popen(
                [sys.executable, "-m", "bot", *arguments],
                env=os.environ | self.environ(machine),
                stdout=log,
                stderr=log,
            )

    def start_all(self, workers, *options):
        """All at once, so that they race to set the database up."""
        self.start("scheduler", "run")
        for name in workers:
            self.start(name, "worker", *options)
        self.wait_for(lambda: all("Waiting for jobs" in self.log(name) for name in workers))

    def stop(self, machine):
        """The exit status after SIGTERM."""
        self.processes[machine].terminate()
        return self.processes[machine].wait(PATIENCE)

    def log(self, machine):
        return (self.folder / f"{machine}.log").read_text()

    def sql(self, query):
        return [row[0] for row in execute(self.url, query)]

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            has_crashed = any((process.poll() or 0) > 0 for process in self.processes.values())
            if has_crashed or time.monotonic() > deadline:
                raise AssertionError("\n".join(f"{name}:\n{self.log(name)}" for name in self.processes))
            time.sleep(0.1)

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()
