"""The accounts and files that a bot has learned from."""

from dataclasses import astuple
from datetime import datetime
from typing import Any, Literal, NamedTuple

from bot.models import Address
from bot.store.scope import Scope, prepared
from bot.store.tables import sources

# By the owner; by its own "forget me"; by its profile or a block.
Erasure = Literal["", "forgotten", "withdrawn", "opted_out"]
_ALL = prepared(sources).order_by(sources.c.number)


class Source(NamedTuple):
    number: int
    # An account's id, or `file:<name>`.
    id: str
    name: str
    posts: int
    erased: Erasure
    # Set once it has been harvested; its posts can then be checked against the platform.
    address: Address | None
    profile_ref: str
    cursor: Any
    # Where an export of its whole history came from, and the ref of that export's newest post.
    export_network: str
    export_newest: str
    # How many posts its profile claimed, and how many the last full walk listed.
    claimed: int | None
    listed: int | None
    partial: str
    profiled_at: datetime | None
    swept_to: int


class Sources:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def all(self) -> list[Source]:
        return self._where()

    def get(self, source_id: str) -> Source | None:
        return next(iter(self._where(sources.c.id == source_id)), None)

    def at(self, address: Address) -> Source | None:
        return next((source for source in self.all() if source.address == address), None)

    def ensure(self, source_id: str, name: str = "") -> Source:
        with self._scope.transaction():
            if self.get(source_id) is None:
                number = self._scope.next_number(sources.c.number)
                self._scope.insert(sources, {"number": number, "id": source_id, "name": name})
            return self._where(sources.c.id == source_id)[0]

    def update(self, source: Source, **values: Any) -> Source:
        stored = {
            key: astuple(value) if isinstance(value, Address) else value for key, value in values.items()
        }
        self._scope.update(sources, sources.c.number == source.number, **stored)
        return source._replace(**values)

    def _where(self, *conditions: Any) -> list[Source]:
        query = _ALL.where(*conditions) if conditions else _ALL
        return [
            Source(*row)._replace(address=Address(*row.address) if row.address else None)
            for row in self._scope.rows(query)
        ]
