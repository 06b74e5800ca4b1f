"""The real service, on the bundled sample, in a folder that is thrown away."""

import tempfile
import threading
from contextlib import ExitStack
from importlib.resources import as_file, files

from bot.app import learning
from bot.app.fleet import Fleet
from bot.app.status import obstacles, status
from bot.app.wiring import close_databases
from bot.errors import MynahError
from bot.service.scheduler import Scheduler


def run_demo(posts: int, stop: threading.Event) -> None:
    with tempfile.TemporaryDirectory(prefix="mynah-demo-") as folder, ExitStack() as cleanup:
        cleanup.callback(close_databases)
        # None of the user's own settings, so that nothing can reach a network.
        fleet = Fleet({"MYNAH_CONFIG_DIR": folder, "MYNAH_DATA_DIR": folder, "MYNAH_POST_EVERY": "1s"})
        bot = fleet.open(fleet.host.name)
        with as_file(files("bot") / "sample.txt") as sample:
            tally = learning.import_exports(bot, [sample], learning.ImportOptions())
        bot.log.info("Learned %d sample posts: an invented character's, written by a model.", tally.added)

        def stop_when_done() -> None:
            while not stop.wait(0.1):
                if obstacles(bot) or sum(status(bot, with_material=False).sent.values()) >= posts:
                    stop.set()

        watcher = threading.Thread(target=stop_when_done)
        watcher.start()
        try:
            Scheduler(fleet).run(stop)
        finally:
            stop.set()
            watcher.join()
        for obstacle in obstacles(bot):
            raise MynahError(obstacle)
