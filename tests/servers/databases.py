"""Empty PostgreSQL databases, all on one server that starts when first needed and stops with the run."""

import atexit
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

from bot.settings.values import database_url
from tests.servers.postgres import postgres


@contextmanager
def empty_database() -> Iterator[str]:
    """Yields its URL, as `Settings.database_url` would hold it."""
    name = f"test_{uuid4().hex}"
    execute(_server(), f"CREATE DATABASE {name}")
    try:
        yield database_url(f"{_server().rpartition('/')[0]}/{name}")
    finally:
        execute(_server(), f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def refusing_connections(url: str) -> Iterator[None]:
    """The database is down for the length of the block, and the others on its server are not."""
    name = url.rpartition("/")[2]
    execute(_server(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    execute(_server(), f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    try:
        yield
    finally:
        execute(_server(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def execute(url: str, sql: str) -> list[Any]:
    """Runs SQL on a connection of its own, and returns any rows."""
    import psycopg

    with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


@cache
def _server() -> str:
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(postgres())
