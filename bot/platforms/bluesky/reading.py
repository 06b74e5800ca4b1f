"""Reads an author's posts from their own server."""

from collections.abc import Sequence

from bot.errors import NoSuchAccount
from bot.formats.bluesky import POSTS, post_from_record
from bot.models import Address, Page, Post, Profile
from bot.platforms import consent
from bot.platforms.bluesky import profiles
from bot.platforms.bluesky.identity import resolve_handle
from bot.platforms.bluesky.login import Login
from bot.platforms.bluesky.repository import PAGE_SIZE, PROFILES, Repository
from bot.platforms.bluesky.xrpc import Declined
from bot.platforms.payloads import Json, optional, required
from bot.platforms.protocol import Vault
from bot.settings import Settings


class BlueskyReader:
    """A profile's `ref` is its DID; a post's `ref` and a page's token are record keys."""

    def __init__(self, address: Address, settings: Settings, vault: Vault) -> None:
        self._address = address
        self._settings = settings
        self._login = Login(settings, vault) if settings.has_account("bluesky") else None
        self._repositories: dict[str, Repository] = {}

    def profile(self) -> Profile:
        did = resolve_handle(self._address.name, self._settings)
        repository = self._repository(did)
        description = repository.describe()
        written = stored.value if (stored := repository.get(PROFILES, "self")) else {}
        labels = profiles.self_labels(written)
        about = f"{written.get('displayName', '')} {written.get('description', '')}"
        opt_out = _opt_out(labels, about)
        view = self._seen_by_bot(did, is_needed=bool(opt_out))
        relation = optional(view, "viewer", dict)
        return Profile(
            profiles.account(description | {"did": did}, labels),
            ref=did,
            post_count=optional(view, "postsCount", int) if "postsCount" in view else None,
            opt_out=opt_out,
            invites_bot=bool(opt_out and (relation.get("followedBy") or self._names_bot(about))),
            blocks_bot=bool(relation.get("blockedBy")),
        )

    def page(self, profile_ref: str, *, newer_than: str | None, token: str | None, limit: int) -> Page:
        repository = self._repository(profile_ref)
        records = repository.posts(limit, before=token)
        # A server that ignores the cursor must not send the harvest round in circles.
        keys = sorted((key for key in records if token is None or key < token), reverse=True)
        token = keys[-1] if keys else token
        is_last = bool(keys and newer_than and keys[-1] <= newer_than) or (
            len(keys) < min(limit, PAGE_SIZE) and _has_nothing_before(repository, token)
        )
        return Page([post_from_record(profile_ref, key, records[key]) for key in keys], token, is_last)

    def look_up(self, profile_ref: str, refs: Sequence[str]) -> dict[str, Post | None]:
        posts: dict[str, Post | None] = {}
        for rkey in refs:
            try:
                found = self._repository(profile_ref).get(POSTS, rkey)
            except NoSuchAccount:
                # A deactivated or suspended account can return, with all its posts.
                break
            except Declined:
                continue
            posts[rkey] = post_from_record(profile_ref, rkey, found.value) if found else None
        return posts

    def _repository(self, did: str) -> Repository:
        if did not in self._repositories:
            self._repositories[did] = Repository(did, self._settings)
        return self._repositories[did]

    def _seen_by_bot(self, did: str, *, is_needed: bool) -> Json:
        """Only the AppView knows of follows and of blocks by list, and it tells only the bot."""
        if self._login is None:
            return {}
        try:
            return self._login.query("app.bsky.actor.getProfile", {"actor": did})
        except Declined as error:
            if error.name == "AccountTakedown":
                raise NoSuchAccount(f"Bluesky has suspended {self._address.name}") from None
            # It may not know a new account yet. A guess must not cost an invited bot its posts.
            if is_needed:
                raise
            return {}

    def _names_bot(self, about: str) -> bool:
        return self._login is not None and consent.names(about, self._login.session.handle)


def _opt_out(labels: list[str], about: str) -> str:
    if profiles.HIDDEN_LABEL in labels:
        return "Bluesky's label against logged-out readers"
    return consent.NOBOT if consent.says_nobot(about) else ""


def _has_nothing_before(repository: Repository, rkey: str | None) -> bool:
    """A short or empty page proves nothing, so this asks from the other end."""
    if oldest := repository.posts(1, oldest_first=True):
        return rkey is not None and min(oldest) >= rkey
    return POSTS not in required(repository.describe(), "collections", list)
