"""Acts as the bot's account."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from bot.errors import Rejected, Unavailable
from bot.formats.x import account_id, post_url
from bot.models import Account, Mention, Message, Parent, Receipt
from bot.platforms import matching
from bot.platforms.payloads import Json, id_order, identifier, moment, optional, records, required
from bot.platforms.protocol import with_warning
from bot.platforms.x import entities, length, posts
from bot.platforms.x.client import Client, Declined

# `find` asks from this long before the message, in case the two clocks differ.
_CLOCK_MARGIN = timedelta(minutes=10)
_MOST_PAGES = 10


class XPublisher:
    def __init__(self, client: Client) -> None:
        self._client = client

    def me(self) -> Account:
        number, username = self._client.ask_identity()
        return entities.account({"id": number, "username": username})

    def fits(self, message: Message) -> bool:
        """X puts the addressee of a reply in front by itself, and does not count it."""
        return length.fits(with_warning(message))

    def new_key(self, now: datetime) -> str:
        """X has no idempotency key, so this is never sent."""
        return uuid4().hex

    def send(self, message: Message) -> Receipt:
        post: Json = {"text": with_warning(message)}
        if message.parent:
            post["reply"] = {"in_reply_to_tweet_id": message.parent.ref}
            if bystanders := self._bystanders(message.parent):
                post["reply"]["exclude_reply_user_ids"] = bystanders
        return _receipt(required(self._client.request("POST", "/2/tweets", json=post).body, "data", dict))

    def find(self, message: Message) -> Receipt | None:
        path = f"/2/users/{self._client.identity().number}/tweets"
        since = {"start_time": f"{(message.created_at - _CLOCK_MARGIN).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        token = None
        for _ in range(_MOST_PAGES):
            batch = posts.older(self._client, path, token, posts.SMALLEST_PAGE, since)
            earliest = matching.earliest(message, batch.clock_lead)
            recent = [row for row in batch.rows if moment(row) >= earliest]
            if match := next((row for row in recent if _is_message(row, message)), None):
                return _receipt(match)
            if batch.is_last or len(recent) < len(batch.rows):
                return None
            if batch.token == token:
                break
            token = batch.token
        raise Unavailable("X did not show all of the bot's recent posts")

    def delete(self, ref: str) -> None:
        with suppress(Declined):
            if optional(self._client.request("DELETE", f"/2/tweets/{ref}").body, "data", dict).get("deleted"):
                return
        if posts.by_id(self._client, [ref]) != {ref: None}:
            raise Unavailable("X did not delete the post")

    def mentions(self, cursor: str | None, *, limit: int) -> tuple[list[Mention], str | None]:
        """X pages only backwards. A backlog comes over several calls, each older than the one before.

        The cursor holds the id up to which all is read; during a backlog, also the newest id seen
        and where to go on.
        """
        read_up_to, newest, token = (cursor or "::").split(":")
        params = {
            "since_id": read_up_to,
            "expansions": "author_id",
            "user.fields": "connection_status,protected",
        }
        path = f"/2/users/{self._client.identity().number}/mentions"
        batch = posts.older(self._client, path, token, limit, params)
        users = {identifier(user): user for user in batch.users}
        rows = sorted(batch.rows, key=lambda row: id_order(identifier(row)))
        found = [entities.mention(row, users) for row in rows]
        newest = max([read_up_to, newest, *map(identifier, rows)], key=id_order)
        if batch.is_last or (cursor is None and rows):
            return found, f"{newest}::"
        return found, None if cursor is None else f"{read_up_to}:{newest}:{batch.token or ''}"

    def missing_permissions(self) -> list[str]:
        level = self._client.request("GET", "/2/users/me").headers.get("x-access-level")
        return [f"the access token cannot post; {self._client.write_advice}"] if level == "read" else []

    def mark_as_bot(self) -> bool:
        """The Automated label is set only in the account's settings."""
        return False

    def _bystanders(self, parent: Parent) -> list[str]:
        """X addresses a reply to everyone that its parent names, unless they are excluded by id."""
        if parent.author is None:
            return []
        row = posts.by_id(self._client, [parent.ref], "entities,in_reply_to_user_id").get(parent.ref)
        if row is None:
            raise Rejected("the post to answer is gone from X, or hidden")
        named = records(optional(optional(row, "entities", dict), "mentions", list))
        numbers = {optional(user, "id", str) for user in named} | {optional(row, "in_reply_to_user_id", str)}
        numbers -= {"", self._client.identity().number}
        return sorted(number for number in numbers if account_id(number) != parent.author.id)


def _is_message(row: Json, message: Message) -> bool:
    return (
        not entities.referenced(row, "retweeted")
        and entities.referenced(row, "replied_to") == (message.parent.ref if message.parent else "")
        and matching.same_text(with_warning(message), entities.text(row))
    )


def _receipt(row: Json) -> Receipt:
    return Receipt(identifier(row), post_url(identifier(row)))
