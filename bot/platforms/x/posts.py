"""The billed reads: pages of a timeline, and posts by id."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.errors import NoSuchAccount, Unavailable
from bot.platforms.payloads import Json, id_order, identifier, optional, records, required
from bot.platforms.rate_limits import clock_lead
from bot.platforms.x.client import Client, Declined
from bot.platforms.x.entities import POST_FIELDS

SMALLEST_PAGE = 5
LARGEST_PAGE = 100
# Deleted, suspended or protected: lasting, unlike the other problems that a 200 can list.
_HIDDEN = ("resource-not-found", "resource-unavailable", "not-authorized-for-resource")


class Batch(NamedTuple):
    rows: list[Json]
    users: list[Json]
    token: str | None
    is_last: bool
    clock_lead: float = 0


def older(client: Client, path: str, token: str | None, limit: int, params: Json) -> Batch:
    """The token is the oldest id so far, which never expires. X's own only gets past empty pages."""
    until, _, continuation = (token or "").partition("/")
    paging = {
        "max_results": max(SMALLEST_PAGE, min(limit, LARGEST_PAGE)),
        "until_id": until,
        "pagination_token": continuation,
        "tweet.fields": POST_FIELDS,
    }
    try:
        body, headers = client.request("GET", path, params=paging | params)
    except Declined:
        if not continuation:
            raise
        return Batch([], [], until or None, False)
    rows = records(optional(body, "data", list))
    if not rows and body.get("errors"):
        raise no_data(client, body, "the timeline")
    meta = required(body, "meta", dict)
    if not rows and required(meta, "result_count", int):
        raise Unavailable("X counted posts that it did not send")
    following = identifier(meta, "next_token") if meta.get("next_token") else ""
    ids = [identifier(row) for row in rows]
    token = min([*ids, until or ids[0]], key=id_order) if ids else f"{until}/{following}"
    users = records(optional(optional(body, "includes", dict), "users", list))
    return Batch(rows, users, token, not following, clock_lead(headers))


def by_id(client: Client, ids: Sequence[str], fields: str = POST_FIELDS) -> dict[str, Json | None]:
    """None where X says that there is no such post. A protected or suspended author's is left out."""
    found: dict[str, Json | None] = {}
    for start in range(0, len(ids), LARGEST_PAGE):
        body = client.get(
            "/2/tweets", {"ids": ",".join(ids[start : start + LARGEST_PAGE]), "tweet.fields": fields}
        )
        errors = records(optional(body, "errors", list))
        if not body.get("data") and not any(_is_problem(error, *_HIDDEN) for error in errors):
            raise Unavailable(f"X did not send the posts ({client.explain(body)})")
        for error in errors:
            # Newer versions of the API promise neither field.
            ref = error.get("resource_id") or error.get("value")
            is_post = error.get("resource_type") in ("tweet", "post")
            if _is_problem(error, "resource-not-found") and is_post and ref in ids:
                found[str(ref)] = None
        found |= {identifier(row): row for row in records(optional(body, "data", list))}
    return found


def no_data(client: Client, body: Json, what: str) -> NoSuchAccount | Unavailable:
    """The meaning of a 200 that has only `errors`."""
    errors = records(optional(body, "errors", list))
    if any(_is_problem(error, *_HIDDEN) for error in errors):
        fix = f"check MYNAH_SOURCES in {client.settings.origin}"
        return NoSuchAccount(f"X does not show {what} ({client.explain(body)}); {fix}")
    return Unavailable(f"X did not send {what} ({client.explain(body)})")


def _is_problem(error: Json, *names: str) -> bool:
    return str(error.get("type")).rpartition("/")[2] in names
