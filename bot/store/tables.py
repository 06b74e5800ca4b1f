"""The tables. A change here needs a migration, and a new `FORMAT`."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

# The newest migration.
FORMAT = "1"


class Moment(TypeDecorator[datetime]):
    """An aware time as seconds since 1970, which both databases compare alike."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return value.timestamp() if value else None

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


metadata = MetaData()


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _text(name: str) -> Column[Any]:
    return _required(name, Text, "")


def _table(name: str, *columns: Any) -> Table:
    """Every key starts with the bot, so that no query can reach another bot's rows by accident."""
    return Table(name, metadata, _key("bot", Integer), *columns, sqlite_with_rowid=False)


bots = Table(
    "bots",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
)

sources = _table(
    "sources",
    _key("number", Integer),
    _required("id", Text),
    _text("name"),
    _required("posts", Integer, 0),
    _text("erased"),
    Column("address", JSON),
    _text("profile_ref"),
    Column("cursor", JSON),
    _text("export_network"),
    _text("export_newest"),
    Column("claimed", BigInteger),
    Column("listed", Integer),
    _text("partial"),
    Column("profiled_at", Moment),
    _required("swept_to", BigInteger, 0),
    Index("sources_by_id", "bot", "id", unique=True),
)

originals = _table(
    "originals",
    _key("number", BigInteger),
    _required("id", Text),
    _required("source", Integer),
    _required("text", Text),
    _required("ref", Text),
    _required("url", Text),
    _required("unlisted", Boolean),
    Index("originals_by_id", "bot", "id", unique=True),
)

# One row for each write to `originals`: what an index needs in order to catch up.
changes = _table(
    "changes",
    _key("serial", BigInteger),
    _required("stamp", Text),
    _required("last_number", BigInteger),
    _required("removed", JSON),
)

# Digests of what must not be stored again. `source` is set when a whole source was erased.
forgotten = _table("forgotten", _key("digest", Text), _required("source", Integer))

drafts = _table(
    "drafts",
    _key("id", Integer),
    _required("kind", Text),
    _required("state", Text),
    _required("text", Text),
    _required("fingerprint", Text),
    _required("approved", Boolean, False),
    _required("edited", Boolean, False),
    _required("created_at", Moment),
    Column("envelope", JSON),
    _text("thread"),
    _text("addressee"),
    Index("drafts_by_fingerprint", "bot", "fingerprint"),
    Index("drafts_by_state", "bot", "state"),
    Index("drafts_by_thread", "bot", "thread"),
)

pieces = _table(
    "pieces",
    _key("draft", Integer),
    _key("position", Integer),
    _required("original", BigInteger),
    _required("start", Integer),
    _required("end", Integer),
    Index("pieces_by_original", "bot", "original"),
)

deliveries = _table(
    "deliveries",
    _key("draft", Integer),
    _key("target", Text),
    _required("state", Text),
    _required("key", Text),
    _required("visibility", Text),
    _required("warning", Text),
    _required("created_at", Moment),
    Column("tried_at", Moment),
    _text("ref"),
    _text("url"),
    _text("problem"),
    Index("deliveries_by_state", "bot", "state"),
    Index("deliveries_by_ref", "bot", "ref"),
)

# A mention's text is never stored, only which of the author's own words it brought up.
mentions = _table(
    "mentions",
    _key("network", Text),
    _key("ref", Text),
    _required("state", Text),
    _required("sender", Text),
    _required("thread", Text),
    _required("command", Text),
    _required("parent_ref", Text),
    _required("envelope", JSON),
    _required("subjects", JSON),
    _required("created_at", Moment),
    Column("answered_at", Moment),
)

notes = _table("notes", _key("key", Text), _required("value", JSON))

counters = _table("counters", _key("key", Text), _required("value", BigInteger))

agenda = _table(
    "agenda",
    _key("job", Text),
    _required("due_at", Moment),
    _required("set_at", Moment),
    _required("version", BigInteger),
    Column("ran_at", Moment),
)
