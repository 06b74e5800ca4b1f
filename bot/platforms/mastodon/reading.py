"""Reads one source account."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from bot.errors import PlatformError
from bot.models import Account, Address, Page, Post, Profile
from bot.platforms import consent
from bot.platforms.mastodon import entities, relationships, timeline
from bot.platforms.mastodon.access import (
    ANONYMOUS,
    COPY,
    Access,
    locate,
    look_up_account,
    token_advice,
    with_token,
)
from bot.platforms.mastodon.client import Client, Denied
from bot.platforms.mastodon.lookup import Answers, Lookup
from bot.platforms.payloads import Json, identifier, is_identifier, label, optional, record
from bot.platforms.protocol import Vault
from bot.settings import Settings


class MastodonReader:
    def __init__(self, address: Address, settings: Settings, vault: Vault) -> None:
        self._address = address
        self._settings = settings
        self._vault = vault

    def profile(self) -> Profile:
        access, row = locate(self._address, self._settings)
        account = entities.account(row, access.server, self._settings.mastodon_url)
        description = entities.self_description(row)
        opts_out = consent.says_nobot(description)
        return Profile(
            account=account,
            ref=str(access),
            # snac always claims 0.
            post_count=optional(row, "statuses_count", int) or None,
            opt_out=consent.NOBOT if opts_out else "",
            invites_bot=opts_out and self._invites_bot(access, account, description),
            blocks_bot=self._blocks_bot(access, account),
            partial=self._partial(access),
        )

    def page(self, profile_ref: str, *, newer_than: str | None, token: str | None, limit: int) -> Page:
        access = Access.parse(profile_ref)
        batch = timeline.older(
            access.client(self._settings),
            access.account,
            # What another server handed out means nothing here, so the reading starts over.
            access.unmark(token) if token else None,
            newer_than=access.unmark(newer_than) if newer_than else None,
            limit=limit,
        )
        posts = [entities.post(row, access.mark(identifier(row)), access.account) for row in batch.statuses]
        return Page(posts, batch.token and access.mark(batch.token), batch.is_last)

    def look_up(self, profile_ref: str, refs: Sequence[str]) -> dict[str, Post | None]:
        access = Access.parse(profile_ref)
        ids = [status_id for ref in refs if (status_id := access.unmark(ref)) and is_identifier(status_id)]
        answers: dict[str, Post | None] = {}
        try:
            for status_id, row in self._statuses(access, ids):
                ref = access.mark(status_id)
                if row is None:
                    answers[ref] = None
                elif entities.author_ref(row) == access.account:
                    answers[ref] = entities.post(row, ref, access.account)
        except PlatformError:
            # What was learned before the failure holds. The rest stays doubtful.
            if not answers:
                raise
        return answers

    def _statuses(self, access: Access, ids: Sequence[str]) -> Answers:
        lookup = Lookup(access.client(self._settings), access.account)
        try:
            yield from lookup.statuses(ids)
        except Denied:
            if access.way != ANONYMOUS:
                raise
            if client := with_token(access.server, self._settings):
                yield from Lookup(client, access.account).statuses(ids)
            else:
                yield from lookup.on_timeline(ids)

    def _partial(self, access: Access) -> str:
        if access.way != COPY:
            return ""
        return (
            f"{urlsplit(access.home).netloc} needs a login, so only the posts that reached"
            f" {urlsplit(access.server).netloc} are read; import the account's archive,"
            f" or {token_advice(access.home, self._settings)}"
        )

    def _invites_bot(self, access: Access, account: Account, description: str) -> bool:
        """Raises when the bot's server cannot tell, since a wrong "no" would erase the source."""
        settings = self._settings
        if consent.names(description, settings.bluesky_handle):
            return True
        if not settings.has_account("mastodon"):
            return False
        bot = Client.of_bot(settings)
        me = record(bot.get("/api/v1/accounts/verify_credentials"))
        name = label(me, "username")
        short_form = f"@{name}" if access.home == bot.server else ""
        if consent.names(description, f"{name}@{bot.host}", label(me, "url"), short_form):
            return True
        return self._relationship(access, account).get("followed_by") is True

    def _blocks_bot(self, access: Access, account: Account) -> bool:
        """Trouble on the bot's server does not stop a harvest elsewhere: the last answer stands."""
        if not self._settings.has_account("mastodon"):
            return False
        key = f"mastodon:blocked_by:{account.id}"
        blocked_before = bool(self._vault.get(key))
        try:
            blocked = self._relationship(access, account).get("blocked_by") is True
        except PlatformError:
            return blocked_before
        if blocked != blocked_before:
            self._vault.put(key, "yes" if blocked else "")
        return blocked

    def _relationship(self, access: Access, account: Account) -> Json:
        bot = Client.of_bot(self._settings)
        if access.server == bot.server:
            return relationships.relationship(bot, access.account)
        # An account that follows or blocks the bot is known to the bot's server.
        known = look_up_account(bot, account.handle)
        return {} if known is None else relationships.relationship(bot, identifier(known))
