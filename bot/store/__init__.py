"""Everything that a bot keeps, in SQLite or PostgreSQL."""

from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import func, select

from bot.store.agenda import Agenda
from bot.store.database import Database
from bot.store.deliveries import Deliveries
from bot.store.drafts import Drafts
from bot.store.inbox import Inbox
from bot.store.notes import Counters, Notes
from bot.store.originals import Originals
from bot.store.scope import Scope
from bot.store.sources import Sources
from bot.store.tables import bots, sources


class Store:
    """One bot's rows. It cannot reach another's."""

    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self._scope = scope = Scope(database, _bot_id(database, name))
        self.agenda = Agenda(scope)
        self.counters = Counters(scope)
        self.deliveries = Deliveries(scope)
        self.drafts = Drafts(scope)
        self.inbox = Inbox(scope)
        self.notes = Notes(scope)
        self.originals = Originals(scope)
        self.sources = Sources(scope)

    def transaction(self) -> AbstractContextManager[Any]:
        return self._scope.transaction()

    def lock(self, purpose: str) -> AbstractContextManager[None]:
        return self.database.lock(f"{self._scope.bot}.{purpose}")


def posts_by_bot(database: Database) -> dict[str, int]:
    """Every bot that has stored posts, configured or not."""
    query = select(bots.c.name, func.sum(sources.c.posts)).join(sources, sources.c.bot == bots.c.id)
    return {name: int(posts) for name, posts in database.rows(query.group_by(bots.c.name)) if posts}


def rename_bot(database: Database, old: str, new: str) -> None:
    """Any rows that the new name had are kept, under the old one."""
    with database.transaction() as connection:
        # By way of a name that no file can have, since names are unique at every step.
        for before, after in ((new, "/"), (old, new), ("/", old)):
            connection.execute(bots.update().where(bots.c.name == before).values(name=after))


def _bot_id(database: Database, name: str) -> int:
    query = select(bots.c.id).where(bots.c.name == name)
    if not (rows := database.rows(query)):
        with database.transaction() as connection:
            connection.execute(database.insert(bots).values(name=name).on_conflict_do_nothing())
            rows = database.rows(query)
    return int(rows[0][0])
