"""Migrations. `formats/N.sql` is a database of format N, holding what `rows.fill` stored at the time."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from bot.store import Store, migrations, tables
from bot.store.database import StoreError
from bot.store.opening import open_database
from tests.store.rows import ADDRESS, ENVELOPE, HERON, KETTLE, NOW, add_posts, fill, mention, rows_of, texts

SCRIPTS = ScriptDirectory.from_config(migrations.configuration())


def assert_matches_the_tables(database):
    with database.connection() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        # Alembic does not compare primary keys.
        for table in tables.metadata.sorted_tables:
            stored = inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert stored == table.primary_key.columns.keys()


def test_the_migrations_build_the_same_tables_as_a_new_database_has(database):
    assert_matches_the_tables(database)
    with database.transaction() as connection:
        tables.metadata.drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
    migrations.upgrade(database)
    assert database.stored_format() == SCRIPTS.get_current_head() == tables.FORMAT
    assert_matches_the_tables(database)


@pytest.mark.parametrize("number", [script.revision for script in SCRIPTS.walk_revisions()])
def test_a_database_of_each_format_opens_with_all_that_it_held(number, tmp_path):
    dump = (Path(__file__).parent / "formats" / f"{number}.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / "mynah.db")) as connection:
        connection.executescript(dump)
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [(number,)]
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            assert connection.execute(f"SELECT * FROM {table}").fetchall(), table

    database = open_database("", tmp_path)
    assert_matches_the_tables(database)
    store = Store(database, "alice")
    assert texts(store) == [KETTLE, HERON]
    assert store.sources.at(ADDRESS).cursor["newest"] == "2"
    assert [piece.original for piece in store.drafts.released(1)[0].pieces] == [1, 2]
    assert store.drafts.unreleased()[0].envelope == ENVELOPE
    assert store.deliveries.last_sent_at() == store.agenda.all()["post"].due_at == NOW
    assert store.inbox.waiting() == [mention()]
    assert store.notes.get("banned") == ["turnip"]
    assert store.counters.under("sent:") == {"post:mastodon": 1}
    assert +add_posts(store, "one", "three", "new") == {"duplicate": 1, "forgotten": 1, "added": 1}


def test_a_newer_format_is_refused_untouched(url, database, store, tmp_path):
    fill(store)
    with database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    database.engine.dispose()
    files = {path: path.read_bytes() for path in tmp_path.glob("*.db")}
    rows = rows_of(database, "alice")

    with pytest.raises(StoreError, match=r"format 999, from a newer Mynah.*Upgrade Mynah"):
        open_database(url, tmp_path / "another process")

    assert (database.stored_format(), rows_of(database, "alice")) == ("999", rows)
    assert files == {path: path.read_bytes() for path in tmp_path.glob("*.db")}
