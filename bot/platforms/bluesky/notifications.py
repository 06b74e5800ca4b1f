"""Mentions and replies, from a list that can only be read newest first."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from bot.errors import Unavailable
from bot.formats.bluesky import post_from_record
from bot.models import Mention
from bot.platforms.bluesky import profiles
from bot.platforms.bluesky.identity import did_in
from bot.platforms.bluesky.login import Login
from bot.platforms.bluesky.repository import PAGE_SIZE, rkey_of, stored_in
from bot.platforms.payloads import Json, moment, optional, records, required

# The list is in order of writing, so a post that was slow to arrive appears behind newer ones.
# Each poll therefore reads this far back again, and the cursor remembers what it saw there.
OVERLAP = timedelta(hours=1)
MAX_PAGES = 200
_BEGINNING = datetime.fromtimestamp(0, UTC)


def mentions_after(cursor: str | None, login: Login) -> tuple[list[Mention], str]:
    """A cursor is the time to read back to, then a digest of each post seen since."""
    start, *digests = (cursor or _BEGINNING.isoformat()).split()
    floor, seen = datetime.fromisoformat(start), set(digests)
    found: dict[str, Json] = {}
    for page in _pages(login):
        found |= {_digest(item): item for item in page if _time(item) >= floor}
        if cursor is None or any(_time(item) < floor for item in page):
            break
    if not found:
        return [], cursor or start

    bot = login.session.did
    oldest_first = sorted(found.values(), key=_time, reverse=True)[::-1]
    new = [_mention(item) for item in oldest_first if _digest(item) not in seen and _addresses(item, bot)]
    floor = max(floor, _time(oldest_first[-1]) - OVERLAP)
    recent = [digest for digest, item in found.items() if _time(item) >= floor]
    return new, " ".join([floor.isoformat(), *recent])


def _pages(login: Login) -> Iterator[list[Json]]:
    params = {
        "reasons": ["mention", "reply", "quote"],
        # Or the account's own setting could hide everyone it does not follow.
        "priority": "false",
        "limit": PAGE_SIZE,
    }
    cursor = None
    for _ in range(MAX_PAGES):
        reply = login.query("app.bsky.notification.listNotifications", params | {"cursor": cursor})
        yield records(reply.get("notifications"))
        previous, cursor = cursor, optional(reply, "cursor", str)
        if not cursor:
            return
        if cursor == previous:
            raise Unavailable("Bluesky's list of notifications does not advance")


def _addresses(item: Json, bot: str) -> bool:
    """Bluesky also notifies of quotes, and of strangers talking to each other further down a thread."""
    return item.get("reason") == "mention" or _in_thread(item, "parent").startswith(f"at://{bot}/")


def _mention(item: Json) -> Mention:
    author, stored = required(item, "author", dict), stored_in(item, "record")
    relation = optional(author, "viewer", dict)
    labels = [optional(row, "val", str) for row in records(optional(author, "labels", list))]
    post = post_from_record(did_in(author), rkey_of(stored.uri), stored.value)
    return Mention(
        ref=post.id,
        sender=profiles.account(author, labels),
        text=post.text,
        created_at=_time(item),
        has_warning=post.has_warning or bool(item.get("labels")),
        parent_ref=_in_thread(item, "parent"),
        root=_in_thread(item, "root") or post.id,
        is_blocked=any(relation.get(key) for key in ("muted", "blocking", "blockedBy")),
    )


def _in_thread(item: Json, place: str) -> str:
    """The record is a stranger's, and a malformed one must not stop every poll."""
    match item.get("record"):
        case {"reply": dict(reply)}:
            match reply.get(place):
                case {"uri": str(uri)}:
                    return uri
    return ""


def _time(item: Json) -> datetime:
    return moment(item, "indexedAt")


def _digest(item: Json) -> str:
    return hashlib.sha256(ascii([item.get("uri"), item.get("reason")]).encode()).hexdigest()[:12]
