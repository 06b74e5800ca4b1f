"""Checks whether stored posts still exist. Only a server that is otherwise well can say that one is gone."""

from collections.abc import Iterator, Sequence
from functools import cache

from bot.platforms.mastodon import timeline
from bot.platforms.mastodon.access import shows_posts
from bot.platforms.mastodon.client import Client, Declined, Denied, NotTheApi
from bot.platforms.mastodon.relationships import is_cut_off
from bot.platforms.payloads import Json, identifier, record, records

_BATCH = 20
_SNAC_PAGES = 50

Answers = Iterator[tuple[str, Json | None]]


class Lookup:
    def __init__(self, client: Client, account: str) -> None:
        self._client = client
        self._account = account

    def statuses(self, ids: Sequence[str]) -> Answers:
        """Yields each id with its status, or with None when it is gone. Doubtful ones are passed over."""
        unanswered, absence_is_deletion = dict.fromkeys(ids), cache(self._absence_is_deletion)
        for status in self._in_batches(ids):
            if (status_id := identifier(status)) in unanswered:
                del unanswered[status_id]
                yield status_id, status
        # A batch also omits the posts of muted, blocked and limited authors.
        for status_id in unanswered:
            single = self._client.find(f"/api/v1/statuses/{status_id}")
            if single is None:
                if absence_is_deletion():
                    yield status_id, None
            elif identifier(single) == status_id:
                yield status_id, single

    def on_timeline(self, ids: Sequence[str]) -> Answers:
        """For snac, which lists an account's posts to anyone but shows a single one only after a login."""
        wanted = set(ids)
        token = None
        for _ in range(_SNAC_PAGES):
            batch = timeline.older(self._client, self._account, token)
            for status in batch.statuses:
                if (status_id := identifier(status)) in wanted:
                    wanted.remove(status_id)
                    yield status_id, status
            if not wanted or batch.is_last or not timeline.is_snac(batch):
                return
            token = batch.token

    def _in_batches(self, ids: Sequence[str]) -> Iterator[Json]:
        if len(ids) == 1:
            return
        for start in range(0, len(ids), _BATCH):
            try:
                yield from records(
                    self._client.get("/api/v1/statuses", {"id[]": ids[start : start + _BATCH]})
                )
            except (Declined, Denied, NotTheApi):
                # Only Mastodon 4.3 and later has this endpoint.
                return

    def _absence_is_deletion(self) -> bool:
        """A suspension, a block, or a server that has closed also hides posts."""
        client = self._client
        try:
            account = record(client.get(f"/api/v1/accounts/{self._account}"))
        except Declined as error:
            # A server that is shutting down answers 410 to everything, and fails here.
            client.instance()
            return error.status == 410
        if identifier(account) != self._account or account.get("suspended"):
            return False
        shows_posts(client, self._account)
        return not (client.token and is_cut_off(client, self._account))
