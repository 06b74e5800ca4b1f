"""Hands each due job to its bot's workers if the bot is on PostgreSQL, and else to this process's threads."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from bot.app.fleet import Fleet
from bot.app.schedule import Job
from bot.errors import MynahError, UsageError

if TYPE_CHECKING:
    from bot.service.queue import Queue
    from bot.service.scheduler import Runner
    from bot.store.database import Database

NO_WORKER = "No worker is running, and on PostgreSQL only workers run jobs. Start one with `mynah worker`."

_log = logging.getLogger("mynah")


class Dispatcher:
    def __init__(self, fleet: Fleet, threads: Runner) -> None:
        self._fleet = fleet
        self._threads = threads
        self._queue_in = cache(open_queue)
        self._had_workers = True
        # A missing extra should stop the service at its start.
        self._queues()

    def offer(self, jobs: Sequence[Job]) -> None:
        queues = self._queues()
        queued = set().union(*queues.values())
        self._threads.offer([job for job in jobs if job.bot not in queued])
        for queue, bots in queues.items():
            queue.add([job for job in jobs if job.bot in bots])

    def problem(self) -> str:
        try:
            has_workers = all(queue.has_workers() for queue in self._queues())
        except MynahError as error:
            return str(error)
        if has_workers and not self._had_workers:
            _log.info("A worker is running.")
        if self._had_workers and not has_workers:
            _log.warning(NO_WORKER)
        self._had_workers = has_workers
        return self._threads.problem() if has_workers else NO_WORKER

    def stop(self, seconds: float) -> bool:
        return self._threads.stop(seconds)

    def _queues(self) -> dict[Queue, set[str]]:
        return {
            self._queue_in(database): set(bots)
            for database, bots in self._fleet.by_database().items()
            if not database.is_sqlite
        }


def shared_database(fleet: Fleet, name: str | None) -> Database:
    """The one that a worker serves: the named bot's, or the only one on PostgreSQL."""
    databases = [fleet.open(name).store.database] if name else fleet.by_database()
    shared = {database.engine.url: database for database in databases if not database.is_sqlite}
    if len(shared) > 1:
        raise UsageError("The bots use several databases, and a worker serves one. Choose with --bot NAME.")
    if not shared:
        raise UsageError(
            "Workers need PostgreSQL: set MYNAH_DATABASE_URL=postgresql://user:password@host/database."
            " On SQLite, `mynah run` does all the work itself."
        )
    return next(iter(shared.values()))


def open_queue(database: Database) -> Queue:
    from bot.service.queue import Queue

    return Queue(database)
