"""The mentions that the bot has seen, and what became of each."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from bot.store.drafts import Envelope
from bot.store.scope import Scope
from bot.store.tables import mentions

State = Literal["waiting", "answered", "obeyed", "ignored"]


class Received(NamedTuple):
    network: str
    ref: str
    state: State
    sender: str
    thread: str
    command: str
    parent_ref: str
    # How an answer to it would be sent.
    envelope: Envelope
    subjects: list[str]
    created_at: datetime
    answered_at: datetime | None = None


class Inbox:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def add(self, mention: Received) -> None:
        self._scope.insert(mentions, mention._asdict() | {"envelope": mention.envelope.to_json()})

    def set_state(self, mention: Received, state: State, answered_at: datetime | None = None) -> None:
        this = mentions.c.network == mention.network, mentions.c.ref == mention.ref
        self._scope.update(mentions, *this, state=state, answered_at=answered_at)

    def get(self, network: str, ref: str) -> Received | None:
        return next(iter(self._read(mentions.c.network == network, mentions.c.ref == ref)), None)

    def has_later(self, mention: Received, command: str) -> bool:
        """Whether its sender has since given this command."""
        same_sender, later = mentions.c.sender == mention.sender, mentions.c.created_at > mention.created_at
        return bool(self._scope.count(mentions, same_sender, later, mentions.c.command == command))

    def waiting(self) -> list[Received]:
        return self._read(mentions.c.state == "waiting")

    def answered_since(self, moment: datetime) -> list[Received]:
        return self._read(mentions.c.answered_at > moment)

    def answered_in(self, thread: str) -> list[Received]:
        return self._read(mentions.c.thread == thread, mentions.c.state == "answered")

    def erase_subjects(self) -> None:
        """Of the mentions that have been dealt with, since they may be words of a forgotten post."""
        self._scope.update(mentions, mentions.c.state != "waiting", subjects=[])

    def prune(self, before: datetime) -> None:
        self._scope.delete(mentions, mentions.c.created_at < before)

    def _read(self, *conditions: Any) -> list[Received]:
        """Oldest first."""
        query = (
            self._scope.select(mentions).where(*conditions).order_by(mentions.c.created_at, mentions.c.ref)
        )
        return [
            Received(*row)._replace(envelope=Envelope.from_json(row.envelope))
            for row in self._scope.rows(query)
        ]
