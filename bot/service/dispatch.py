"""Hands each due job to its bot's workers if the bot is on PostgreSQL, and else to this process's threads."""

from __future__ import annotations

import logging
from functools import cache
from typing import TYPE_CHECKING

from bot.app import schedule
from bot.app.fleet import Fleet
from bot.app.groups import Group
from bot.errors import UsageError
from bot.service.threads import ThreadRunner

if TYPE_CHECKING:
    from bot.service.queue import Queue

NO_WORKER = "No worker is running, and on PostgreSQL only workers run jobs. Start one with `mynah worker`."

_log = logging.getLogger("mynah")


class Dispatcher:
    def __init__(self, threads: ThreadRunner) -> None:
        self._threads = threads
        self._queue_of = cache(open_queue)
        self._unattended: set[Group] = set()

    def prepare(self, group: Group) -> None:
        """Raises if the group's jobs cannot be handed on."""
        group.open()
        if group.uses_workers:
            self._queue_of(group)

    def offer(self, group: Group, jobs: list[schedule.Job]) -> None:
        """Takes all of the group's jobs that are due, running ones included."""
        if group.uses_workers:
            self._queue_of(group).add(jobs, group.bots)
        else:
            self._threads.offer(jobs, group.bots)

    def lacks_workers(self, group: Group) -> bool:
        if group.uses_workers and not self._queue_of(group).count_workers():
            if group not in self._unattended:
                _log.warning(NO_WORKER)
            self._unattended.add(group)
        elif group in self._unattended:
            _log.info("A worker is running.")
            self._unattended.remove(group)
        return group in self._unattended


def group_to_serve(fleet: Fleet, name: str | None) -> Group:
    """A worker's: the named bot's, or the only one on PostgreSQL."""
    groups = [fleet.group_of(name)] if name else fleet.groups
    shared = {group.url: group for group in groups if group.uses_workers}
    if len(shared) > 1:
        raise UsageError("The bots use several databases, and a worker serves one. Choose with --bot NAME.")
    if not shared:
        raise UsageError(
            "Workers need PostgreSQL: set MYNAH_DATABASE_URL=postgresql://user:password@host/database."
            " On SQLite, `mynah run` does all the work itself."
        )
    return next(iter(shared.values()))


def open_queue(group: Group) -> Queue:
    from bot.service.queue import Queue

    return Queue(group.open())
