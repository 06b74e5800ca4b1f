"""The record of changes to a bot's originals, by which any index of them catches up."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, select

from bot.store.database import Database
from bot.store.scope import Scope, prepared
from bot.store.tables import bots, changes

# An index that is further behind than this is rebuilt.
KEPT_CHANGES = 1000
_HEAD = (
    prepared(changes, changes.c.serial, changes.c.stamp, changes.c.last_number)
    .order_by(changes.c.serial.desc())
    .limit(1)
)


class Backlog(NamedTuple):
    """What an index lacks: the originals numbered above `after` and up to `last`, and the removals."""

    mark: str
    after: int
    last: int
    removed: list[int]


class Journal:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def last_number(self) -> int:
        return self._head()[2]

    def mark(self) -> str:
        serial, stamp, _ = self._head()
        return _mark(serial, stamp)

    def record(self, last_number: int, removed: Sequence[int]) -> None:
        serial = self._head()[0] + 1
        # The stamp tells this history from that of a restored or replaced database.
        row = {"serial": serial, "stamp": os.urandom(8).hex(), "last_number": last_number}
        self._scope.insert(changes, row | {"removed": list(removed)})
        self._scope.delete(changes, changes.c.serial <= serial - KEPT_CHANGES)

    def since(self, mark: str) -> Backlog | None:
        """None when the mark is not from this journal, or too old."""
        if not mark:
            serial, stamp, last = self._head()
            return Backlog(_mark(serial, stamp), 0, last, [])
        start = mark.partition(":")[0]
        query = self._scope.select(changes).where(
            changes.c.serial >= (int(start) if start.isdecimal() else 0)
        )
        rows = self._scope.rows(query.order_by(changes.c.serial))
        if not rows or _mark(rows[0].serial, rows[0].stamp) != mark:
            return None
        removed = [number for row in rows[1:] for number in row.removed]
        return Backlog(
            _mark(rows[-1].serial, rows[-1].stamp), rows[0].last_number, rows[-1].last_number, removed
        )

    def _head(self) -> tuple[int, str, int]:
        rows = self._scope.rows(_HEAD)
        return (rows[0][0], rows[0][1], rows[0][2]) if rows else (0, "", 0)


def _mark(serial: int, stamp: str) -> str:
    return f"{serial}:{stamp}" if serial else ""


def latest_changes(database: Database) -> dict[str, int]:
    """For every bot, a number that rises whenever its originals change."""
    latest = select(func.max(changes.c.serial)).where(changes.c.bot == bots.c.id).scalar_subquery()
    return {name: serial or 0 for name, serial in database.rows(select(bots.c.name, latest))}
