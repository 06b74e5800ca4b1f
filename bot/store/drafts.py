"""What the bot has written. A draft is recorded before it is sent, and stays as its history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam

from bot.models import Account, Composition, Parent, Piece, Visibility
from bot.store.scope import Scope, batches, prepared
from bot.store.tables import drafts, pieces

Kind = Literal["post", "reply", "credit"]
# Waiting for the owner; ready for its turn; handed to the outbox; turned down; overtaken by events.
State = Literal["waiting", "ready", "released", "rejected", "discarded"]

_WITH_FINGERPRINT = prepared(drafts, drafts.c.id).where(drafts.c.fingerprint == bindparam("fingerprint"))
_RECENT_ORIGINALS = (
    prepared(pieces, pieces.c.original)
    .order_by(pieces.c.draft.desc(), pieces.c.position.desc())
    .limit(bindparam("limit"))
)


@dataclass(frozen=True)
class Envelope:
    """Where a reply or a credit goes, and how."""

    target: str
    parent: Parent
    visibility: Visibility
    has_warning: bool = False
    notify: Account | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Envelope":
        author, notify = data["parent"]["author"], data["notify"]
        parent = Parent(**data["parent"] | {"author": author and Account(**author)})
        return cls(
            data["target"], parent, data["visibility"], data["has_warning"], notify and Account(**notify)
        )


class Draft(NamedTuple):
    id: int
    kind: Kind
    state: State
    # Empty once an original behind it has been forgotten.
    text: str
    fingerprint: str
    approved: bool
    # The owner changed the text, so the pieces name its originals but no longer their places.
    edited: bool
    created_at: datetime
    envelope: Envelope | None
    thread: str
    addressee: str
    pieces: tuple[Piece, ...] = ()

    @property
    def composition(self) -> Composition:
        return Composition(self.text, self.pieces)


class Drafts:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def add(
        self,
        kind: Kind,
        state: State,
        composition: Composition,
        fingerprint: str,
        now: datetime,
        *,
        envelope: Envelope | None = None,
        thread: str = "",
        approved: bool = False,
    ) -> Draft:
        addressee = envelope.parent.author.id if envelope and envelope.parent.author else ""
        with self._scope.transaction():
            number = self._scope.next_number(drafts.c.id)
            draft = Draft(
                number,
                kind,
                state,
                composition.text,
                fingerprint,
                approved,
                False,
                now,
                envelope,
                thread,
                addressee,
            )
            row = draft._asdict() | {"envelope": envelope and envelope.to_json()}
            del row["pieces"]
            self._scope.insert(drafts, row)
            self._scope.insert(
                pieces,
                *(
                    {"draft": number, "position": at, **piece._asdict()}
                    for at, piece in enumerate(composition.pieces)
                ),
            )
        return draft._replace(pieces=composition.pieces)

    def update(self, draft: Draft, **values: Any) -> bool:
        """False if the draft has been changed since it was read."""
        same = drafts.c.id == draft.id, drafts.c.state == draft.state, drafts.c.text == draft.text
        return bool(self._scope.update(drafts, *same, **values))

    def get(self, draft_id: int) -> Draft | None:
        return next(iter(self._read(drafts.c.id == draft_id)), None)

    def unreleased(self) -> list[Draft]:
        """Oldest first."""
        return self._read(drafts.c.state.in_(["waiting", "ready"]))

    def released(self, limit: int, *, before: int | None = None) -> list[Draft]:
        """Posts and replies, newest first."""
        older = [] if before is None else [drafts.c.id < before]
        return self._read(drafts.c.state == "released", drafts.c.kind != "credit", *older, newest=limit)

    def with_fingerprint(self, fingerprint: str) -> list[Draft]:
        return self._read(drafts.c.fingerprint == fingerprint)

    def in_thread(self, thread: str) -> list[Draft]:
        return self._read(drafts.c.thread == thread)

    def has_fingerprint(self, fingerprint: str, *, besides: int = 0) -> bool:
        return any(
            found != besides for found in self._scope.scalars(_WITH_FINGERPRINT, fingerprint=fingerprint)
        )

    def fingerprints(self) -> set[str]:
        return set(self._scope.scalars(self._scope.select(drafts, drafts.c.fingerprint)))

    def published_among(self, fingerprints: Sequence[str]) -> set[str]:
        query = self._scope.select(drafts, drafts.c.fingerprint, drafts.c.state)
        found = (
            self._scope.rows(query.where(drafts.c.fingerprint.in_(some))) for some in batches(fingerprints)
        )
        return {fingerprint for rows in found for fingerprint, state in rows if state == "released"}

    def is_empty(self) -> bool:
        return not self._scope.rows(self._scope.select(drafts, drafts.c.id).limit(1))

    def recent_originals(self, limit: int) -> list[int]:
        """The originals of the latest pieces written, oldest first."""
        return self._scope.scalars(_RECENT_ORIGINALS, limit=limit)[::-1]

    def erase_made_from(self, originals: Sequence[int]) -> None:
        """Wipes the text of the drafts that used these originals. Their fingerprints still bar repeats."""
        with self._scope.transaction():
            for batch in batches(originals):
                users = self._scope.select(pieces, pieces.c.draft).where(pieces.c.original.in_(batch))
                self._scope.update(drafts, drafts.c.id.in_(users), text="")
            self._scope.update(
                drafts, drafts.c.state.in_(["waiting", "ready"]), drafts.c.text == "", state="discarded"
            )

    def _read(self, *conditions: Any, newest: int | None = None) -> list[Draft]:
        query = self._scope.select(drafts).where(*conditions)
        rows = self._scope.rows(query.order_by(drafts.c.id.desc()).limit(newest) if newest else query)
        if not rows:
            return []
        pieces_of = defaultdict(list)
        query = self._scope.select(pieces).where(pieces.c.draft.in_([row.id for row in rows]))
        for draft_id, _, *piece in sorted(self._scope.rows(query)):
            pieces_of[draft_id].append(Piece(*piece))
        return [
            Draft(*row)._replace(
                envelope=row.envelope and Envelope.from_json(row.envelope), pieces=tuple(pieces_of[row.id])
            )
            for row in sorted(rows, key=lambda row: row.id, reverse=bool(newest))
        ]
