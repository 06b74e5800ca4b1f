"""The mentions of the bot's account."""

from functools import cache

from bot.errors import Unavailable
from bot.models import Mention
from bot.platforms.mastodon import entities
from bot.platforms.mastodon.client import Client, Denied
from bot.platforms.mastodon.relationships import is_cut_off
from bot.platforms.payloads import Json, id_order, identifier, records, required

_PAGE = 40
_MOST_PAGES = 100
# Before every id.
_BEGINNING = "0"


def mentions(bot: Client, cursor: str | None) -> tuple[list[Mention], str]:
    found = _page(bot) if cursor is None else _after(bot, cursor)

    @cache
    def is_blocked(account: str) -> bool:
        try:
            return is_cut_off(bot, account)
        except Denied:
            # The token lacks read:follows. Servers drop a blocked account's mentions themselves.
            return False

    ids = sorted(found, key=id_order)
    # Not every server filters by type, and a deleted status leaves its notification empty.
    statuses = [
        required(found[ref], "status", dict)
        for ref in ids
        if found[ref].get("type") == "mention" and found[ref].get("status")
    ]
    result = [entities.mention(row, bot.server, is_blocked(entities.author_ref(row))) for row in statuses]
    return result, ids[-1] if ids else cursor or _BEGINNING


def _after(bot: Client, cursor: str) -> dict[str, Json]:
    """Mastodon answers `min_id` with the page just after it, but snac with the newest, which leaves a gap."""
    found: dict[str, Json] = {}
    oldest = None
    for _ in range(_MOST_PAGES):
        page = _page(bot, min_id=cursor, max_id=oldest)
        fresh = {
            ref: row for ref, row in page.items() if id_order(ref) > id_order(cursor) and ref not in found
        }
        if not fresh:
            return found
        found |= fresh
        oldest = min(found, key=id_order)
    raise Unavailable(f"{bot.host} sends notifications without end")


def _page(bot: Client, **bounds: str | None) -> dict[str, Json]:
    # By default a stranger's private mention is filtered out, and a "stop" with it.
    params = {"types[]": "mention", "include_filtered": "true", "limit": _PAGE, **bounds}
    return {identifier(row): row for row in records(bot.get("/api/v1/notifications", params))}
