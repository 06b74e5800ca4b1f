"""A folder with env files, in which `mynah` runs as a real process."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

PATIENCE = 90


def wait_until(condition, what=""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.1)
    return result


class Deployment:
    def __init__(self, folder):
        self.folder = folder
        (folder / "config").mkdir(parents=True)
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("MYNAH_")}
        self.env["MYNAH_WEB"] = "off"

    def write(self, name, *fakes, **settings):
        for fake in fakes:
            settings = fake.settings | settings
        scratch = self.folder / f"{name}.tmp"
        scratch.write_text("".join(f"MYNAH_{key.upper()}={value}\n" for key, value in settings.items()))
        scratch.replace(self.folder / f"config/{name}.env")

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "bot", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **options)

    def mynah(self, *arguments, **options):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        output, errors = process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def import_posts(self, posts, *arguments):
        (self.folder / "posts.txt").write_text("\n".join(posts))
        assert self.mynah("import", "posts.txt", *arguments).returncode == 0

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @contextmanager
    def service(self):
        """`mynah run`, which must then stop cleanly on SIGTERM."""
        with (self.folder / "log").open("a") as log:
            process = self.start("run", stdout=log, stderr=log)
        try:
            yield process
            process.terminate()
            assert process.wait(PATIENCE) == 0
            assert "Traceback" not in self.log
        except BaseException as failure:
            failure.add_note(self.log[-5000:])
            raise
        finally:
            process.kill()
            process.wait()
