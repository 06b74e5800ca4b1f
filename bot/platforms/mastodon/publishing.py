"""Acts as the bot's account."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from uuid import uuid4

from bot.errors import Rejected, Unavailable
from bot.models import Account, Mention, Message, Receipt
from bot.platforms import matching
from bot.platforms.mastodon import entities, notifications, timeline
from bot.platforms.mastodon.client import Client, Declined, Denied, NotTheApi
from bot.platforms.mastodon.length import length_rule
from bot.platforms.payloads import Json, identifier, label, moment, record
from bot.platforms.protocol import Vault
from bot.settings import Settings

_MOST_PAGES = 25
# For each scope, a request that needs it and changes nothing: no status has the id 0.
_SCOPE_PROBES = {
    "read:statuses": ("GET", "/api/v1/timelines/home", {"limit": 1}),
    "read:notifications": ("GET", "/api/v1/notifications", {"limit": 1}),
    "read:follows": ("GET", "/api/v1/accounts/relationships", {"id[]": 0}),
    "write:statuses": ("DELETE", "/api/v1/statuses/0", {}),
}


class MastodonPublisher:
    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._client = Client.of_bot(settings)
        # Not `cached_property`, with which Python 3.11 makes every bot wait for this one's server.
        self._length_rule = cache(lambda: length_rule(self._client, vault))

    def me(self) -> Account:
        return entities.account(self._own_account(), self._client.server, self._client.server)

    def fits(self, message: Message) -> bool:
        return self._length_rule().allows(_addressed(message), message.warning)

    def new_key(self, now: datetime) -> str:
        return uuid4().hex

    def send(self, message: Message) -> Receipt:
        params = {
            "status": _addressed(message),
            "visibility": message.visibility,
            "spoiler_text": message.warning or None,
            "in_reply_to_id": message.parent.ref if message.parent else None,
        }
        try:
            reply = self._client.request(
                "POST", "/api/v1/statuses", params, headers={"Idempotency-Key": message.key}
            )
        except Declined as error:
            if error.status in (400, 413, 422) or (error.status == 404 and message.parent):
                # A bad token and a closed server can answer the same, and are not the message's fault.
                self._own_account()
                raise Rejected(str(error)) from None
            raise
        return _receipt(record(reply.body))

    def find(self, message: Message) -> Receipt | None:
        me = self._own_account()
        account = identifier(me)
        token = None
        for _ in range(_MOST_PAGES):
            batch = timeline.older(self._client, account, token)
            if timeline.is_snac(batch):
                batch = timeline.own_on_snac(self._client, account)
            earliest = matching.earliest(message, batch.clock_lead)
            recent = [status for status in batch.statuses if moment(status) >= earliest]
            if match := next((status for status in recent if _is_message(status, message)), None):
                return _receipt(match)
            has_no_posts = not (token or batch.statuses or me.get("statuses_count"))
            if batch.is_last or len(recent) < len(batch.statuses) or has_no_posts:
                return None
            if batch.token == token:
                break
            token = batch.token
        raise Unavailable(f"{self._client.host} did not show all of the bot's recent posts")

    def delete(self, ref: str) -> None:
        path = f"/api/v1/statuses/{ref}"
        try:
            record(self._client.request("DELETE", path).body)
        except Declined as error:
            if error.status != 404:
                raise
            # snac answers 404 and keeps the post.
            if self._client.find(path) is not None:
                raise Rejected(
                    f"{self._client.host} cannot delete through its API; use its web page"
                ) from None

    def mentions(self, cursor: str | None, *, limit: int) -> tuple[list[Mention], str | None]:
        return notifications.mentions(self._client, cursor)

    def missing_permissions(self) -> list[str]:
        """By trying, since only some servers tell a token's scopes."""
        self._own_account()
        missing = []
        for scope, probe in _SCOPE_PROBES.items():
            try:
                with suppress(Declined, NotTheApi):
                    self._client.request(*probe)
            except Denied:
                missing.append(f"the token lacks the scope {scope}; {self._client.fix}")
        return missing

    def mark_as_bot(self) -> bool:
        reply = self._client.request("PATCH", "/api/v1/accounts/update_credentials", {"bot": "true"})
        return record(reply.body).get("bot") is True

    def _own_account(self) -> Json:
        account = record(self._client.get("/api/v1/accounts/verify_credentials"))
        identifier(account)
        return account


def _addressed(message: Message) -> str:
    """Servers notify whoever the text names, and nobody else."""
    if message.parent and message.parent.author:
        return f"@{message.parent.author.handle} {message.text}"
    return message.text


def _is_message(status: Json, message: Message) -> bool:
    return (
        not status.get("reblog")
        and entities.parent_ref(status) == (message.parent.ref if message.parent else "")
        and matching.same_text(_addressed(message), entities.text(status))
    )


def _receipt(status: Json) -> Receipt:
    return Receipt(identifier(status), label(status, "url"))
