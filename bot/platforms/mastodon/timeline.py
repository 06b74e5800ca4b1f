"""Pages back through one account's statuses, and says for certain when they end."""

from typing import NamedTuple
from urllib.parse import parse_qs

from bot.platforms.mastodon.client import Client, Declined, Reply
from bot.platforms.mastodon.entities import author_ref
from bot.platforms.payloads import Json, id_order, identifier, is_identifier, records
from bot.platforms.rate_limits import clock_lead

PAGE = 40
_SNAC_PAGE = 200
_SNAC_REQUESTS = 20
_SNAC_TOKEN = "local:"


class Batch(NamedTuple):
    statuses: list[Json]
    token: str | None
    is_last: bool
    clock_lead: float = 0


def older(
    client: Client, account: str, token: str | None, *, newer_than: str | None = None, limit: int = PAGE
) -> Batch:
    """`newer_than` is not sent: a page that shows it is proof of the end, where an empty one is none."""
    if token and token.startswith(_SNAC_TOKEN):
        return _older_on_snac(client, account, token.removeprefix(_SNAC_TOKEN), newer_than)
    path = f"/api/v1/accounts/{account}/statuses"
    reply = client.request("GET", path, {"limit": max(1, min(limit, PAGE)), "max_id": token}, bulk=True)
    statuses = records(reply.body)
    ids = [identifier(status) for status in statuses]
    if reply.is_snac:
        # Its ids are not in order, so only the very post shows that `newer_than` is reached.
        return Batch(statuses, _snac_token(ids), newer_than in ids)

    following = _linked_id(reply) or (ids[-1] if ids else None)
    if following is None:
        return Batch([], token, token is not None and _is_oldest(client, path, token))
    reached = newer_than is not None and id_order(following) <= id_order(newer_than)
    said_so = "prev" in reply.links and "next" not in reply.links
    # A server that ignores `max_id` must not send the token backwards.
    following = min(following, token or following, key=id_order)
    return Batch(statuses, following, reached or said_so, clock_lead(reply.headers))


def own_on_snac(client: Client, account: str) -> Batch:
    """snac shows an account's own non-public posts only on its home timeline."""
    statuses = records(client.get("/api/v1/timelines/home", {"limit": _SNAC_PAGE}))
    return Batch([status for status in statuses if author_ref(status) == account], None, True)


def is_snac(batch: Batch) -> bool:
    return (batch.token or "").startswith(_SNAC_TOKEN)


def _linked_id(reply: Reply) -> str | None:
    """GoToSocial filters a page after cutting it, so the link may reach past the last status."""
    query = reply.links.get("next", {}).get("url", "").partition("?")[2]
    ref = parse_qs(query).get("max_id", [""])[0]
    return ref if is_identifier(ref) else None


def _is_oldest(client: Client, path: str, ref: str) -> bool:
    """An empty page can be a glitch, a block or a suspension. This asks for the very first status."""
    try:
        first = records(client.request("GET", path, {"limit": 1, "min_id": "0"}, bulk=True).body)
    except Declined:
        return False
    return [identifier(status) for status in first] == [ref]


def _snac_token(ids: list[str]) -> str:
    """Pages overlap by one status, which tells the end from a `max_id` that has been deleted."""
    return _SNAC_TOKEN + (ids[-2] if len(ids) > 1 else "")


def _older_on_snac(client: Client, account: str, anchor: str, newer_than: str | None) -> Batch:
    """snac lists only an account's newest 256 posts. The rest are on the server's own timeline."""
    for _ in range(_SNAC_REQUESTS):
        params = {"local": "true", "limit": _SNAC_PAGE, "max_id": anchor or None}
        statuses = records(client.request("GET", "/api/v1/timelines/public", params, bulk=True).body)
        ids = [identifier(status) for status in statuses]
        own = [status for status in statuses if author_ref(status) == account]
        batch = Batch(own, _snac_token(ids), len(ids) == 1 or newer_than in ids)
        if own or batch.is_last or not (ids or anchor):
            break
        anchor = _snac_token(ids).removeprefix(_SNAC_TOKEN)
    return batch
