"""Small named facts and running totals."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Integer, bindparam, func

from bot.store.scope import Scope, prepared
from bot.store.tables import counters, notes

_NOTE = prepared(notes, notes.c.value).where(notes.c.key == bindparam("key"))
_UNDER = prepared(notes).where(
    func.substr(notes.c.key, 1, bindparam("length", type_=Integer)) == bindparam("prefix")
)


class Notes:
    """JSON values by key."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def get(self, key: str) -> Any:
        found = self._scope.scalars(_NOTE, key=key)
        return found[0] if found else None

    def put(self, key: str, value: Any) -> None:
        self._scope.upsert(notes, {"key": key, "value": value}, value=value)

    def drop(self, key: str) -> None:
        # Usually there is nothing to drop, and a read is far cheaper than a write.
        if self.get(key) is not None:
            self._scope.delete(notes, notes.c.key == key)

    def under(self, prefix: str) -> dict[str, Any]:
        rows = self._scope.rows(_UNDER, length=len(prefix), prefix=prefix)
        return {key.removeprefix(prefix): value for key, value in rows}


class Counters:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def add(self, amounts: Mapping[str, int]) -> None:
        with self._scope.transaction():
            for key, amount in amounts.items():
                self._scope.upsert(counters, {"key": key, "value": amount}, value=counters.c.value + amount)

    def under(self, prefix: str) -> dict[str, int]:
        query = self._scope.select(counters).where(counters.c.key.startswith(prefix, autoescape=True))
        return {key.removeprefix(prefix): value for key, value in self._scope.rows(query)}
