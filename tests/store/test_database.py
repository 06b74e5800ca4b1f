"""What is particular to each database: SQLite's files, and PostgreSQL's server."""

import stat
import time

import pytest
from sqlalchemy import text

from bot.errors import MynahError
from bot.store import Store
from bot.store.database import StoreError
from bot.store.folder import write_private_file
from bot.store.opening import open_database, scratch_database
from tests.servers.databases import empty_database, execute
from tests.servers.local import free_port
from tests.store.rows import add_posts, fill, rows_of, texts


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def postgres_url():
    with empty_database() as url:
        yield url


def test_everything_in_the_data_folder_is_private(tmp_path):
    folder = tmp_path / "data"
    store = Store(open_database("", folder), "alice")
    write_private_file(folder / "health", "ok")
    with store.lock("outbox"):
        fill(store)
        paths = [folder, *folder.rglob("*")]
        assert {"mynah.db", "mynah.db-wal", "mynah.db-shm", "1.outbox"} <= {path.name for path in paths}
        assert [path for path in paths if mode(path) & 0o077] == []


@pytest.mark.parametrize(("neighbour", "folder_mode"), [("health", 0o700), ("holiday.jpg", 0o755)])
def test_an_open_folder_is_closed_unless_it_is_shared(tmp_path, neighbour, folder_mode):
    (tmp_path / neighbour).touch()
    (tmp_path / "mynah.db").touch()
    (tmp_path / "mynah.db").chmod(0o644)
    tmp_path.chmod(0o755)
    open_database("", tmp_path)
    assert (mode(tmp_path), mode(tmp_path / "mynah.db")) == (folder_mode, 0o600)


def test_a_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "100% mine? #1 é"
    add_posts(Store(open_database("", folder), "alice"), "a")
    assert (folder / "mynah.db").stat().st_size


def test_removed_text_leaves_the_disk(tmp_path):
    store = Store(open_database("", tmp_path), "alice")

    def is_on_disk():
        return any(b"gnome" in path.read_bytes() for path in tmp_path.glob("mynah.db*"))

    add_posts(store, "the key is under the gnome", "soup today")
    store.originals.remove(list(store.originals.all())[:1])
    store.originals.bar(["the key is under the gnome"], ["the key is under the gnome"])
    assert is_on_disk()
    assert store.database.scrub(time.time(), at_once=True)
    assert not is_on_disk()


@pytest.mark.parametrize("column", ["originals.id", "pieces.original", "drafts.state", "deliveries.state"])
def test_a_search_for_many_values_uses_its_index(tmp_path, column):
    search = f"SELECT * FROM {column.partition('.')[0]} WHERE bot = 1 AND {column} IN {tuple(range(40))}"
    [plan] = open_database("", tmp_path).rows(text(f"EXPLAIN QUERY PLAN {search}"))
    assert "_by_" in plan.detail


def test_a_restored_backup_gets_its_write_ahead_log_back(tmp_path):
    (tmp_path / "restored").mkdir()
    with open_database("", tmp_path).connection() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(tmp_path / "restored/mynah.db"),))
    assert open_database("", tmp_path / "restored").rows(text("PRAGMA journal_mode")) == [("wal",)]


def test_a_damaged_file_is_explained_and_left_alone(tmp_path):
    (tmp_path / "mynah.db").write_text("not a database " * 100)
    with pytest.raises(StoreError, match="Restore it from a backup"):
        open_database("", tmp_path)
    assert (tmp_path / "mynah.db").read_text() == "not a database " * 100


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(MynahError, match="Set MYNAH_DATA_DIR"):
        open_database("", tmp_path / "data")


def test_scratch_databases_hold_everything_and_share_nothing():
    database = scratch_database()
    fill(Store(database, "alice"))
    assert all(rows_of(database, "alice").values())
    assert texts(Store(scratch_database(), "alice")) == []


@pytest.mark.postgres
def test_an_absent_server_is_explained_without_the_password(tmp_path):
    with pytest.raises(StoreError, match="Check the server and MYNAH_DATABASE_URL") as raised:
        open_database(f"postgresql+psycopg://test:hunter22@127.0.0.1:{free_port()}/mynah", tmp_path)
    assert "hunter22" not in str(raised.value)


@pytest.mark.postgres
def test_a_user_who_may_not_create_tables_is_told_so(postgres_url, tmp_path):
    execute(postgres_url, "CREATE USER guest; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(StoreError, match=r"permission denied.*owner of the database"):
        open_database(postgres_url.replace("//test@", "//guest@"), tmp_path)


@pytest.mark.postgres
def test_the_store_carries_on_after_its_connections_are_cut(postgres_url, tmp_path):
    store = Store(open_database(postgres_url, tmp_path), "alice")
    cut = """SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
             WHERE datname = current_database() AND pid <> pg_backend_pid()"""
    with pytest.raises(StoreError), store.transaction():
        add_posts(store, "lost")
        execute(postgres_url, cut)
    add_posts(store, "before")
    execute(postgres_url, cut)
    add_posts(store, "after")
    assert texts(store) == ["before", "after"]


@pytest.mark.postgres
def test_the_server_is_told_to_notice_a_dead_machine_and_to_leave_locks_alone(postgres_url, tmp_path):
    name = postgres_url.rpartition("/")[2]
    execute(postgres_url, f"ALTER DATABASE {name} SET idle_in_transaction_session_timeout = '1min'")
    with open_database(postgres_url, tmp_path).connection() as connection:
        idle, interval, count, timeout = connection.exec_driver_sql(
            "SELECT current_setting('tcp_keepalives_idle'), current_setting('tcp_keepalives_interval'),"
            " current_setting('tcp_keepalives_count'), current_setting('idle_in_transaction_session_timeout')"
        ).one()
    assert 0 < int(idle) + int(interval) * int(count) < 60
    assert timeout == "0"
