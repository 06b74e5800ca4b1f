"""Mentions and replies, from a list that can only be read newest first."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from bot.errors import Unavailable
from bot.formats.bluesky import post_from_record
from bot.models import Mention
from bot.platforms.bluesky import profiles
from bot.platforms.bluesky.login import Login
from bot.platforms.bluesky.repository import PAGE_SIZE, rkey_of
from bot.platforms.bluesky.xrpc import Json, text_of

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
        yield reply["notifications"]
        if not reply.get("cursor"):
            return
        if reply["cursor"] == cursor:
            raise Unavailable("Bluesky's list of notifications does not advance")
        cursor = reply["cursor"]


def _addresses(item: Json, bot: str) -> bool:
    """Bluesky also notifies of quotes, and of strangers talking to each other further down a thread."""
    is_post = item["reason"] in {"reply", "quote"}
    return item["reason"] == "mention" or (is_post and _in_thread(item, "parent").startswith(f"at://{bot}/"))


def _mention(item: Json) -> Mention:
    author, uri = item["author"], text_of(item, "uri")
    did, relation = text_of(author, "did"), author.get("viewer", {})
    labels = [label["val"] for label in author.get("labels", [])]
    post = post_from_record(did, rkey_of(uri), item["record"])
    return Mention(
        ref=uri,
        sender=profiles.account(did, text_of(author, "handle"), labels),
        text=post.text,
        created_at=_time(item),
        has_warning=post.has_warning or bool(item.get("labels")),
        parent_ref=_in_thread(item, "parent"),
        root=_in_thread(item, "root") or uri,
        is_blocked=any(relation.get(key) for key in ("muted", "blocking", "blockedBy")),
    )


def _in_thread(item: Json, place: str) -> str:
    """The record is a stranger's, and a malformed one must not stop every poll."""
    match item["record"]:
        case {"reply": dict(reply)}:
            match reply.get(place):
                case {"uri": str(uri)}:
                    return uri
    return ""


def _time(item: Json) -> datetime:
    return datetime.fromisoformat(item["indexedAt"]).astimezone(UTC)


def _digest(item: Json) -> str:
    return hashlib.sha256(f"{item['uri']} {item['reason']}".encode()).hexdigest()[:12]
