"""The SQLite databases of mstdn-ebooks and pleroma-ebooks."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from bot.archives import limits
from bot.archives.export import Export
from bot.archives.files import File
from bot.archives.plain import text_id
from bot.archives.progress import Meter
from bot.errors import BadExport
from bot.formats import mastodon
from bot.models import Post

# By table: the columns with the URI and the content warning. Early databases lack the warning.
_SCHEMAS = {"toots": ("uri", "cw"), "posts": ("post_id", "summary")}


def read(file: File, meter: Meter, stack: ExitStack) -> Export:
    database = stack.enter_context(closing(_connect(file)))
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.ITEM_BYTES)
    database.execute("PRAGMA trusted_schema = OFF")
    # Only real tables and stored columns, since a view or generated column is a program.
    tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
    for table in sorted(_SCHEMAS.keys() & {name for (name,) in tables}):
        columns = {name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")}
        uri, warning = _SCHEMAS[table]
        if {uri, "content"} <= columns:
            (count,) = database.execute(f"SELECT count(*) FROM {table}").fetchone()
            rows = database.execute(
                f"SELECT {uri}, {warning if warning in columns else 0}, content FROM {table}"
            )
            meter.start(file.size)
            return Export(_posts(rows, meter, file.size // max(count, 1)))
    raise BadExport("it is an SQLite database, but not one of mstdn-ebooks or pleroma-ebooks.")


def _connect(file: File) -> sqlite3.Connection:
    if file.path is None:
        database = sqlite3.connect(":memory:")
        data = bytearray(file.read_whole())
        # SQLite refuses an in-memory database whose header says that it keeps a write-ahead log.
        data[18:20] = b"\x01\x01"
        database.deserialize(data)
        return database
    log = Path(f"{file.path}-wal")
    if log.exists() and log.stat().st_size:
        raise BadExport(
            f"some of its posts are still in {log.name}. Stop the bot that uses it, and try again."
        )
    # Even read-only, SQLite may create files beside a database unless it is immutable.
    return sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)


def _posts(rows: sqlite3.Cursor, meter: Meter, row_bytes: int) -> Iterator[Post]:
    for uri, warning, content in rows:
        meter.advance(row_bytes)
        # Both bots defuse mentions with a zero-width space.
        text = str(content or "").replace("@\u200b", "@").strip()
        uri = str(uri or "")
        username = mastodon.username_in(uri)
        yield Post(
            id=uri if ":" in uri else text_id(text),
            text=text,
            ref=mastodon.ref_in(uri),
            # They read outboxes anonymously, which shows public and unlisted posts, and do not record which.
            visibility="unlisted",
            is_reply=text.startswith("@"),
            has_warning=warning not in (None, "", 0, "0"),
            source=mastodon.account_id(username, uri) if username else "",
        )
