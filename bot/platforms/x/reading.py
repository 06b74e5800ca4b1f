"""Reads one source account."""

from collections.abc import Sequence

from bot.models import Address, Page, Post, Profile
from bot.platforms import consent
from bot.platforms.payloads import Json, identifier, optional, required
from bot.platforms.x import entities, posts
from bot.platforms.x.client import Client

_HISTORY = 3200


class XReader:
    def __init__(self, address: Address, client: Client) -> None:
        self._name = address.name
        self._client = client

    def profile(self) -> Profile:
        fields = {"user.fields": "connection_status,description,protected,public_metrics"}
        body = self._client.get(f"/2/users/by/username/{self._name}", fields)
        if not body.get("data"):
            raise posts.no_data(self._client, body, f"@{self._name}")
        user = required(body, "data", dict)
        description = f"{optional(user, 'name', str)}\n{optional(user, 'description', str)}"
        opts_out = consent.says_nobot(description)
        metrics = optional(user, "public_metrics", dict)
        count = optional(metrics, "tweet_count", int) or optional(metrics, "post_count", int)
        return Profile(
            account=entities.account(user),
            ref=identifier(user),
            post_count=count if metrics else None,
            opt_out=consent.NOBOT if opts_out else "",
            invites_bot=opts_out and self._invites_bot(user, description),
            protected=bool(user.get("protected")),
            partial=f"X shows only the newest {_HISTORY:,} posts; import the account's archive for the rest"
            if count > _HISTORY
            else "",
        )

    def page(self, profile_ref: str, *, newer_than: str | None, token: str | None, limit: int) -> Page:
        # Retweets would be billed and then dropped. Excluding replies too would cut the history to 800.
        params = {"since_id": newer_than, "exclude": "retweets"}
        batch = posts.older(self._client, f"/2/users/{profile_ref}/tweets", token, limit, params)
        return Page([entities.post(row) for row in batch.rows], batch.token, batch.is_last)

    def look_up(self, profile_ref: str, refs: Sequence[str]) -> dict[str, Post | None]:
        # One id of another form would fail the whole request.
        refs = [ref for ref in dict.fromkeys(refs) if ref.isascii() and ref.isdigit() and len(ref) <= 19]
        found = posts.by_id(self._client, refs)
        # An id names one version, and X goes on serving its old text.
        newest = {
            ref: entities.versions(row)[-1] if (row := found[ref]) else ref for ref in refs if ref in found
        }
        found |= posts.by_id(self._client, [ref for ref in newest.values() if ref not in found])
        return {
            ref: entities.post(row) if (row := found[version]) else None
            for ref, version in newest.items()
            if version in found
        }

    def _invites_bot(self, user: Json, description: str) -> bool:
        return "followed_by" in entities.connections(user) or consent.names(
            description, f"@{self._client.identity().username}"
        )
