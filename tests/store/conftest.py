"""Every test that asks for `url`, `database` or `store` runs on SQLite and on PostgreSQL."""

import pytest

from bot.store import Store
from bot.store.opening import open_database
from tests.servers.databases import empty_database


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def url(request, tmp_path):
    """Of a database that has no tables yet."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/mynah.db"
    else:
        with empty_database() as url:
            yield url


@pytest.fixture
def database(url, tmp_path):
    database = open_database(url, tmp_path)
    yield database
    database.engine.dispose()


@pytest.fixture
def store(database):
    return Store(database, "alice")
