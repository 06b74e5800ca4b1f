"""Connections, transactions and locks, on SQLite or PostgreSQL. Driver errors stop here."""

import os
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Connection,
    Engine,
    Executable,
    Table,
    func,
    inspect,
    select,
    text,
)
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError

from bot.errors import MynahError
from bot.store.folder import file_lock

# Long enough to outwait another process's import of a very large export.
BUSY_SECONDS = 300
_SCRUB_SECONDS_PER_MB = 30
_IF_DAMAGED = "Restore it from a backup, or move it away to start afresh"


class StoreError(MynahError):
    """The database could not be read or written. The transaction was rolled back."""


class Database:
    def __init__(self, engine: Engine, folder: Path | None) -> None:
        self.engine = engine
        self.folder = folder
        self.is_sqlite = engine.dialect.name == "sqlite"
        self._thread = threading.local()
        # SQLite's own wait is a sleep and retry, which starves some of many threads.
        self._one_writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()

    @property
    def in_transaction(self) -> bool:
        return getattr(self._thread, "connection", None) is not None

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """This thread's open transaction, or else a connection to read from."""
        if self.in_transaction:
            yield self._thread.connection
            return
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            if isinstance(error, IntegrityError | ProgrammingError) and not _is_forbidden(error):
                raise
            raise StoreError(self._explain(error)) from None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """All or nothing. One opened inside another is part of it."""
        if self.in_transaction:
            yield self._thread.connection
            return
        with self._one_writer, self.connection() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            self._thread.connection = connection
            try:
                yield connection
                connection.commit()
            finally:
                self._thread.connection = None

    def rows(self, query: Executable, **values: Any) -> Sequence[Any]:
        with self.connection() as connection:
            return connection.execute(query, values).all()

    def insert(self, table: Table) -> Any:
        """An INSERT with `on_conflict_…`, which SQLAlchemy offers only by dialect."""
        if self.is_sqlite:
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Waits for every other holder of the name who uses this database, on any machine."""
        if self.is_sqlite:
            with file_lock(self.folder, name) if self.folder else nullcontext():
                yield
            return
        # Held by a transaction of its own, which ends with the block or with the process.
        with self.connection() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))
            yield

    def scrub(self, deleted_at: float, *, at_once: bool) -> bool:
        """Clears SQLite's files of what was deleted by that time. False if it must be asked again later.

        Even with secure_delete, a row that was once moved between pages leaves a copy behind. So the
        file is written anew, which all its bots share: the larger it is, the more seldom.
        """
        if not self.is_sqlite or self.folder is None:
            return True
        record = self.folder / "locks" / "scrubbed"
        with self.lock("scrub"), self._one_writer, self.connection() as connection:
            last = record.stat().st_mtime if record.exists() else 0
            if last <= deleted_at or last > time.time():
                megabytes = Path(str(self.engine.url.database)).stat().st_size / 2**20
                if not at_once and 0 <= time.time() - last < megabytes * _SCRUB_SECONDS_PER_MB:
                    return False
                started = time.time()
                connection.exec_driver_sql("VACUUM")
                record.touch(mode=0o600)
                os.utime(record, (started, started))
            # The write-ahead log holds old pages too, and cannot be emptied while someone reads.
            connection.exec_driver_sql("PRAGMA busy_timeout = 2000")
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        return not is_busy

    def check(self) -> None:
        """Reads all of SQLite's file, and raises if it is damaged. PostgreSQL looks after its own."""
        if self.is_sqlite and self.rows(text("PRAGMA quick_check(1)"))[0][0] != "ok":
            raise StoreError(f"{self.engine.url.database} is damaged. {_IF_DAMAGED}.")

    def stored_format(self) -> str | None:
        with self.connection() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]

    def _explain(self, error: DBAPIError) -> str:
        reason = str(error.orig).strip().partition("\n")[0]
        if _is_forbidden(error):
            return f"PostgreSQL failed: {reason}. Make Mynah's user the owner of the database."
        if not self.is_sqlite:
            return f"PostgreSQL failed: {reason}. Check the server and MYNAH_DATABASE_URL."
        damaged = "malformed" in reason or "not a database" in reason
        fix = _IF_DAMAGED if damaged else None
        return (
            f"Cannot use {self.engine.url.database}: {reason}."
            f" {fix or 'Nothing was lost. Check that the disk has space and that this user can write there'}."
        )


def _is_forbidden(error: DBAPIError) -> bool:
    return getattr(error.orig, "sqlstate", None) == "42501"
