"""When each job of each bot is next due. It is stored, so a restart changes nothing."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import or_, select

from bot.store.database import Database
from bot.store.scope import Scope, prepared
from bot.store.tables import agenda, bots

# An entry that was made further in the future than this shows that the clock was set back.
CLOCK_SLACK = timedelta(minutes=1)
_ALL = prepared(agenda)


class Appointment(NamedTuple):
    job: str
    due_at: datetime
    set_at: datetime
    version: int
    ran_at: datetime | None

    def is_due(self, now: datetime) -> bool:
        return self.due_at <= now or self.set_at > now + CLOCK_SLACK


class Agenda:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def all(self) -> dict[str, Appointment]:
        return {row[0]: Appointment(*row) for row in self._scope.rows(_ALL)}

    def wake(self, jobs: Iterable[str], now: datetime) -> None:
        """Has the service run these jobs now. Each decides for itself whether there is work."""
        with self._scope.transaction():
            for job in jobs:
                row = {"job": job, "due_at": now, "set_at": now, "version": 0}
                self._scope.upsert(agenda, row, due_at=now, set_at=now, version=agenda.c.version + 1)

    def note_run(self, job: str, now: datetime) -> None:
        self._scope.update(agenda, agenda.c.job == job, ran_at=now)

    def finish(self, appointment: Appointment, now: datetime, next_due: datetime) -> None:
        """Books the next run, unless the job was woken again while it ran."""
        this_job = agenda.c.job == appointment.job
        with self._scope.transaction():
            self.note_run(appointment.job, now)
            self._scope.update(
                agenda, this_job, agenda.c.version == appointment.version, due_at=next_due, set_at=now
            )


def due_jobs(database: Database, now: datetime) -> list[tuple[str, str]]:
    """Every bot's due jobs as (bot, job), longest waiting first."""
    query = (
        select(bots.c.name, agenda.c.job)
        .join(agenda, agenda.c.bot == bots.c.id)
        .where(or_(agenda.c.due_at <= now, agenda.c.set_at > now + CLOCK_SLACK))
        .order_by(agenda.c.due_at)
    )
    return [(name, job) for name, job in database.rows(query)]
