"""Which originals a post was made from, and where its seams are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.app.wiring import Bot
from bot.errors import MynahError
from bot.models import Composition
from bot.store.deliveries import Delivery
from bot.store.drafts import Draft
from bot.store.originals import Stored
from bot.text import fingerprint


@dataclass(frozen=True)
class Trace:
    text: str
    # The text cut at its seams, each part with the index of its original in `originals`, if still known.
    parts: list[tuple[str, int | None]]
    originals: list[Stored]
    draft: Draft | None = None
    deliveries: list[Delivery] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        shown: dict[str, Any] = {
            "text": self.text,
            "sources": [{"id": post.id, "text": post.text, "url": post.url} for post in self.originals],
            "pieces": [{"text": text, "source": index} for text, index in self.parts],
        }
        if self.draft:
            shown |= {"id": self.draft.id, "kind": self.draft.kind, "created_at": self.draft.created_at}
            shown["targets"] = {d.target: {"state": d.state, "url": d.url} for d in self.deliveries}
        return shown


def trace(bot: Bot, compositions: Sequence[Composition]) -> list[Trace]:
    stored = bot.store.originals.behind(piece for composition in compositions for piece in composition.pieces)
    traces = []
    for text, pieces in compositions:
        used = [number for number in dict.fromkeys(piece.original for piece in pieces) if number in stored]
        starts = [0, *(piece.start for piece in pieces[1:]), len(text)]
        parts: list[tuple[str, int | None]] = [
            (text[start:end], used.index(piece.original) if piece.original in stored else None)
            for piece, start, end in zip(pieces, starts, starts[1:], strict=False)
        ]
        traces.append(Trace(text, parts or [(text, None)], [stored[number] for number in used]))
    return traces


def trace_drafts(bot: Bot, drafts: Sequence[Draft]) -> list[Trace]:
    deliveries = bot.store.deliveries.of([draft.id for draft in drafts])
    return [
        Trace(
            draft.text,
            [(draft.text, None)] if draft.edited or not draft.text else traced.parts,
            traced.originals,
            draft,
            [delivery for delivery in deliveries if delivery.draft == draft.id],
        )
        for draft, traced in zip(drafts, trace(bot, [draft.composition for draft in drafts]), strict=True)
    ]


def recent(bot: Bot, limit: int, *, before: int | None = None) -> list[Trace]:
    """The latest posts and replies, or the latest with a number below `before`. Newest first."""
    return trace_drafts(bot, bot.store.drafts.released(limit, before=before))


def numbered(bot: Bot, number: int) -> Trace | None:
    draft = bot.store.drafts.get(number)
    return trace_drafts(bot, [draft])[0] if draft else None


def find_draft(bot: Bot, name: str) -> Draft:
    """By its number, its link, its id on a platform or its text. With no name, the latest published."""
    drafts, deliveries = bot.store.drafts, bot.store.deliveries
    if not name:
        for draft in drafts.released(1):
            return draft
        raise MynahError("Nothing has been published yet. `mynah generate --json` traces previews.")
    bare = name.partition("?")[0].rstrip("/")
    numbers = [d.draft for d in deliveries.at_url(bare) or deliveries.at(bare) or deliveries.ending_in(bare)]
    numbers += [int(name)] if name.isdecimal() and len(name) < 10 else []
    for found in [*map(drafts.get, numbers), *drafts.with_fingerprint(fingerprint(name))]:
        if found:
            return found
    raise MynahError(f"The bot has no post {name}. Give a post's number, link or whole text.")
