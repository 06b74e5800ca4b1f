"""Procrastinate's queue, in the bots' own PostgreSQL database.

It holds nothing that could be lost: a job stays due in its bot's agenda until it has run, and is
queued again whenever it is due and not in the queue.
"""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path

from sqlalchemy import text

from bot.app.schedule import Job, servers
from bot.errors import UsageError
from bot.settings import Settings
from bot.store.database import Database, StoreError
from bot.store.opening import NEEDS_EXTRA

try:
    import procrastinate
    from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
    from procrastinate.schema import SchemaManager
except ImportError:
    raise UsageError(NEEDS_EXTRA) from None

TASK = "mynah.run"
# Each has its own places in a worker, so that harvests, however many and slow, take none from posts.
QUEUE_OF = {"post": "prompt", "reply": "prompt", "harvest": "background", "tidy": "background"}
QUEUES = sorted(set(QUEUE_OF.values()))
# A queue's jobs that wait on the same servers form a lane, and share this many locks for each live worker.
# That is half of a worker's usual places, so a server that hangs leaves the rest to the others.
LOCKS_PER_WORKER = 2
HEARTBEAT_SECONDS = 5
# A worker that has been silent for this long is taken for dead.
STALLED_SECONDS = 20


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._app = self.new_app()
        _update_schema(database)

    def new_app(self) -> procrastinate.App:
        url = self._database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
        return procrastinate.App(
            connector=procrastinate.PsycopgConnector(conninfo=url, min_size=1, max_size=2)
        )

    def add(self, jobs: Sequence[Job], bots: Mapping[str, Settings]) -> None:
        """Queues those that are neither waiting nor running."""
        if not jobs:
            return
        unfinished = text("SELECT queueing_lock FROM procrastinate_jobs WHERE status IN ('todo', 'doing')")
        queued = {name for (name,) in self._database.rows(unfinished)}
        if not (missing := [job for job in jobs if str(job) not in queued]):
            return
        locks = LOCKS_PER_WORKER * max(1, self.count_workers())
        new = [
            self._app.configure_task(
                TASK, queue=QUEUE_OF[job.name], lock=_lock(job, bots[job.bot], locks), queueing_lock=str(job)
            ).make_new_job(**job._asdict())
            for job in missing
        ]
        try:
            # If a second scheduler got there first, the next tick queues what is left.
            with suppress(AlreadyEnqueued), self._database.transaction() as connection:
                # SQLAlchemy commits only a transaction that it has seen begin.
                connection.begin()
                self._app.job_manager.batch_defer_jobs(new, connection.connection.driver_connection)
        except ConnectorException as error:
            raise StoreError(f"Cannot queue jobs: {reason_of(error)}. Check the PostgreSQL server.") from None

    def count_workers(self) -> int:
        alive = text("SELECT 1 FROM procrastinate_workers WHERE last_heartbeat > now() - :s * interval '1s'")
        # Each has a row for every queue.
        return ceil(len(self._database.rows(alive.bindparams(s=STALLED_SECONDS))) / len(QUEUES))


def _lock(job: Job, settings: Settings, locks: int) -> str:
    lane = " ".join([QUEUE_OF[job.name], *sorted(servers(settings, job.name))])
    return f"{lane} {zlib.crc32(str(job).encode()) % locks}"


def reason_of(error: BaseException) -> str:
    """Procrastinate's own errors say only "Database error"."""
    return str(error.__cause__ or error).strip().partition("\n")[0]


def _update_schema(database: Database) -> None:
    """Procrastinate does not record its migrations, so the last one applied is its table's comment."""
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    with database.lock("queue schema"):
        query = text("SELECT t, obj_description(t, 'pg_class') FROM to_regclass('procrastinate_jobs') AS t")
        [(table, applied)] = database.rows(query)
        if table is None:
            _apply(database, SchemaManager.get_schema(), migrations[-1])
        # With no comment, someone else made the tables and looks after them.
        for migration in migrations if applied else []:
            if migration.name > applied:
                _apply(database, migration.read_text(encoding="utf-8"), migration)


def _apply(database: Database, script: str, migration: Path) -> None:
    with database.transaction() as connection:
        connection.exec_driver_sql(script.replace("%", "%%"))
        connection.exec_driver_sql(f"COMMENT ON TABLE procrastinate_jobs IS '{migration.name}'")
