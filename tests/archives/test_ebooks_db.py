import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import BadExport
from tests.archives.builders import ACTOR, read, seeded, texts, zipped


def database(path, table, rows, journal="delete"):
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA journal_mode = {journal}; CREATE TABLE {table}"
        )
        for row in rows:
            connection.execute(f"INSERT INTO {table.split()[0]} VALUES ({','.join('?' * len(row))})", row)
    return path


@pytest.mark.parametrize(
    ("table", "no_warning", "warning"),
    [
        ("toots (uri, cw INT, content)", 0, 1),
        ("toots (uri, cw VARCHAR, content)", None, "film ending"),
        ("posts (post_id, summary, content)", "", "film ending"),
    ],
)
def test_each_schema_keeps_ids_and_warnings(tmp_path, table, no_warning, warning):
    rows = [
        (f"{ACTOR}/statuses/1", no_warning, "soup with @\u200bpat"),
        ("https://b.example/objects/c0ffee", no_warning, "rain"),
        (f"{ACTOR}/statuses/3", warning, "the butler left"),
    ]
    export, posts = read(database(tmp_path / "toots.db", table, rows))
    assert [post.id for post in posts] == [row[0] for row in rows]
    assert [post.text for post in posts if not post.has_warning] == ["soup with @pat", "rain"]
    assert [(post.source, post.ref) for post in posts[:2]] == [
        ("mastodon:wren@social.example", "1"),
        ("", ""),
    ]
    assert {post.visibility for post in posts} == {"unlisted"}
    assert export.network == ""


def test_nothing_is_written_to_the_database_or_beside_it(tmp_path):
    path = database(tmp_path / "toots #1?.db", "toots (uri, content)", [("https://a/1", "rain")], "wal")
    before = path.read_bytes()
    assert texts(path) == ["rain"]
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_zipped_database_is_read(tmp_path, journal):
    path = database(tmp_path / "toots.db", "toots (uri, content)", [("https://a/1", "rain")], journal)
    assert texts(zipped(tmp_path / "bot.zip", {"toots.db": path.read_bytes()})) == ["rain"]


def test_a_view_is_not_run(tmp_path):
    path = database(tmp_path / "toots.db", "other (a); CREATE VIEW toots AS SELECT 1 uri, 2 content", [])
    with pytest.raises(BadExport, match="not one of mstdn-ebooks"):
        read(path)


@seeded
@given(st.lists(st.text().map(str.strip).filter(lambda text: text and "\u200b" not in text)))
def test_any_text_comes_back(tmp_path, wanted):
    rows = [(f"https://a/{number}", text) for number, text in enumerate(wanted)]
    assert texts(database(tmp_path / "toots.db", "toots (uri, content)", rows)) == wanted
