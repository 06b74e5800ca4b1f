"""Opens a database, creating or migrating it as needed."""

import atexit
import threading
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, StaticPool, create_engine, event, text

from bot.errors import UsageError
from bot.store import tables
from bot.store.database import BUSY_SECONDS, Database, StoreError
from bot.store.folder import DATABASE_FILE, make_private_folder

# A lock is an idle transaction. It must last while its holder lives, and end soon after its machine dies.
_POSTGRESQL_SESSION = """
    SET idle_in_transaction_session_timeout = 0;
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4
"""
NEEDS_EXTRA = (
    "MYNAH_DATABASE_URL names PostgreSQL, which needs the `postgres` extra."
    " In Mynah's folder, run: pip install '.[postgres]'"
)

_opened: dict[tuple[str, Path], Database] = {}
# One lock each, since opening a database that hangs takes a while.
_opening: dict[tuple[str, Path], threading.Lock] = {}


def is_postgresql(url: str) -> bool:
    return url.startswith("postgresql")


def open_database(url: str, data_dir: Path) -> Database:
    """The database in today's format. Bots that name the same one share it."""
    folder = data_dir.absolute()
    key = url or f"sqlite:///{folder / DATABASE_FILE}", folder
    with _opening.setdefault(key, threading.Lock()):
        if key not in _opened:
            _opened[key] = _open(*key)
        return _opened[key]


@atexit.register
def close_databases() -> None:
    """Closing folds SQLite's write-ahead log into the one file that owners back up."""
    while _opened:
        _opened.popitem()[1].engine.dispose()


def scratch_database() -> Database:
    """Lives in memory, and is gone with the process."""
    engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    tables.metadata.create_all(engine)
    database = Database(engine, None)
    _fix_statistics(database)
    return database


def _open(url: str, data_dir: Path) -> Database:
    make_private_folder(data_dir)
    if is_postgresql(url):
        database = Database(_postgresql_engine(url), None)
    else:
        path = Path(url.removeprefix("sqlite:///")).absolute()
        database = Database(_sqlite_engine(path), path.parent)
    if database.stored_format() is None:
        _create(database)
    if database.stored_format() != tables.FORMAT:
        from bot.store.migrations import upgrade

        upgrade(database)
        _fix_statistics(database)
    # A restored backup comes without it.
    _use_write_ahead_log(database)
    return database


def _use_write_ahead_log(database: Database) -> None:
    """So that readers never wait for a writer."""
    if database.is_sqlite:
        with database.connection() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _create(database: Database) -> None:
    """Straight in today's format, which spares a new service the memory that Alembic takes."""
    with database.lock("upgrade"):
        _use_write_ahead_log(database)
        with database.transaction() as connection:
            if database.stored_format() is None:
                tables.metadata.create_all(connection, checkfirst=False)
                connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
                connection.execute(text("INSERT INTO alembic_version VALUES (:now)"), {"now": tables.FORMAT})
                _fix_statistics(database)


def _fix_statistics(database: Database) -> None:
    """Without statistics, SQLite takes a bot to have ten rows and reads them all rather than use an index."""
    if not database.is_sqlite:
        return
    rows = [
        # The rows in all, and those that share each longer start of the key.
        (table.name, name, " ".join(["1000000", "100000", *["1"] * (width - 1)]))
        for table in tables.metadata.tables.values()
        for name, width in [
            (table.name, len(table.primary_key)),
            *((str(index.name), len(index.columns)) for index in table.indexes),
        ]
        if "bot" in table.c
    ]
    with database.transaction() as connection:
        connection.exec_driver_sql("ANALYZE")
        connection.exec_driver_sql("DELETE FROM sqlite_stat1")
        connection.exec_driver_sql("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", rows)
        # Makes this connection read them.
        connection.exec_driver_sql("ANALYZE sqlite_master")


def _sqlite_engine(path: Path) -> Engine:
    import sqlite3

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # Forgotten text is overwritten, and a recorded send survives a power cut.
        connection.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")
        # Else the write-ahead log stays as large as the largest import.
        connection.execute(f"PRAGMA journal_size_limit = {8 * 2**20}")
        # Room for the index of ids during a large import, in kilobytes. It is taken only as needed.
        connection.execute("PRAGMA cache_size = -16000")
        return connection

    try:
        if not path.exists():
            path.touch(mode=0o600)
        elif path.stat().st_mode & 0o077:
            path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"Cannot open {path}: {error.strerror}. Check who owns the data folder.") from None
    url = URL.create("sqlite", database=str(path))
    return create_engine(url, creator=connect, pool_size=4, max_overflow=-1, hide_parameters=True)


def _postgresql_engine(url: str) -> Engine:
    try:
        engine = create_engine(
            url,
            pool_pre_ping=True,
            max_overflow=-1,
            hide_parameters=True,
            connect_args={"connect_timeout": 20},
        )
    except ImportError:
        raise UsageError(NEEDS_EXTRA) from None
    except ValueError:
        raise UsageError(
            "MYNAH_DATABASE_URL is malformed. Percent-encode special characters in it."
        ) from None

    @event.listens_for(engine, "connect")
    def set_up_session(connection: Any, _: object) -> None:
        connection.execute(_POSTGRESQL_SESSION)
        connection.commit()

    return engine
