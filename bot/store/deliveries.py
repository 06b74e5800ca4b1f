"""The outbox: each released draft's way to each target."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Select

from bot.models import Visibility
from bot.store.scope import Scope, prepared
from bot.store.tables import deliveries

State = Literal[
    "queued",  # certainly not sent yet
    "unsure",  # a send began, and its outcome is unknown
    "lapsed",  # like "unsure", but it must not be sent again
    "sent",
    "dropped",  # never sent, and never will be
    "failed",  # the platform would not take it, or its fate can no longer be found out
    "recalled",  # to be taken down, if it is up
    "deleted",
]
OPEN: tuple[State, ...] = ("queued", "unsure", "lapsed", "recalled")


class Delivery(NamedTuple):
    draft: int
    target: str
    state: State
    key: str
    visibility: Visibility
    warning: str
    created_at: datetime
    tried_at: datetime | None = None
    ref: str = ""
    url: str = ""
    problem: str = ""


_OPEN = prepared(deliveries).where(deliveries.c.state.in_(OPEN))


class Deliveries:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def add(self, delivery: Delivery) -> None:
        self._scope.insert(deliveries, delivery._asdict())

    def update(self, delivery: Delivery, **values: Any) -> Delivery:
        this = deliveries.c.draft == delivery.draft, deliveries.c.target == delivery.target
        self._scope.update(deliveries, *this, **values)
        return delivery._replace(**values)

    def open(self) -> list[Delivery]:
        """Those with work left, oldest first."""
        return self._fetch(_OPEN)

    def of(self, drafts: Sequence[int]) -> list[Delivery]:
        return self._read(deliveries.c.draft.in_(drafts))

    def at(self, ref: str) -> list[Delivery]:
        return self._read(deliveries.c.ref == ref) if ref else []

    def at_url(self, url: str) -> list[Delivery]:
        return self._read(deliveries.c.url == url) if url else []

    def last_sent_at(self) -> datetime | None:
        query = self._scope.select(deliveries, deliveries.c.tried_at).where(deliveries.c.state == "sent")
        return next(iter(self._scope.scalars(query.order_by(deliveries.c.draft.desc()).limit(1))), None)

    def ending_in(self, link: str) -> list[Delivery]:
        """Those whose link ends in the same post id, since a browser may show another form of it."""
        tail = link.rpartition("/")[2]
        return self._read(deliveries.c.url.endswith(f"/{tail}", autoescape=True)) if "://" in link else []

    def _read(self, *conditions: Any) -> list[Delivery]:
        return self._fetch(self._scope.select(deliveries).where(*conditions))

    def _fetch(self, query: Select[Any]) -> list[Delivery]:
        return sorted(Delivery(*row) for row in self._scope.rows(query))
