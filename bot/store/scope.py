"""One bot's view of the database, on which every part of the store builds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, func, select

from bot.store import tables
from bot.store.database import Database

# Keeps `IN (…)` within the databases' limits on parameters.
BATCH = 5000


def batches(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def prepared(table: Table, *columns: Any) -> Select[Any]:
    """Like `Scope.select`, for whichever scope runs it. Building a query takes longer than running it."""
    return _select(table, columns, bindparam("scope"))


def _select(table: Table, columns: Sequence[Any], bot: object) -> Select[Any]:
    return select(*columns or list(table.c)[1:]).where(table.c.bot == bot)


class Scope:
    def __init__(self, database: Database, bot: int) -> None:
        self.database = database
        self.bot = bot

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A bot's writes take turns, so its numbers are given out in the order of commit."""
        must_lock = not self.database.is_sqlite and not self.database.in_transaction
        with self.database.transaction() as connection:
            if must_lock:
                connection.execute(select(tables.bots).where(tables.bots.c.id == self.bot).with_for_update())
            yield connection

    def select(self, table: Table, *columns: Any) -> Select[Any]:
        """The given columns of this bot's rows, or else all but `bot`."""
        return _select(table, columns, self.bot)

    def rows(self, query: Select[Any], **values: Any) -> Sequence[Any]:
        return self.database.rows(query, scope=self.bot, **values)

    def scalars(self, query: Select[Any], **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(query, **values)]

    def count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        return int(self.rows(self.select(table, func.count()).where(*conditions))[0][0])

    def next_number(self, column: Any) -> int:
        return int(self.rows(self.select(column.table, func.max(column)))[0][0] or 0) + 1

    def insert(self, table: Table, *rows: dict[str, Any]) -> None:
        if rows:
            with self.transaction() as connection:
                connection.execute(table.insert(), [{"bot": self.bot, **row} for row in rows])

    def upsert(self, table: Table, row: dict[str, Any], **changes: Any) -> None:
        """Inserts the row, or applies the changes to the one that has its key."""
        statement = self.database.insert(table).values(bot=self.bot, **row)
        with self.transaction() as connection:
            connection.execute(
                statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
            )

    def update(self, table: Table, *conditions: ColumnElement[bool], **values: Any) -> int:
        statement = table.update().where(table.c.bot == self.bot, *conditions).values(values)
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        with self.transaction() as connection:
            connection.execute(table.delete().where(table.c.bot == self.bot, *conditions))
