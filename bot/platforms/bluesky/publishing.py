"""Acts as the bot's Bluesky account."""

from datetime import datetime
from functools import cache

from bot.errors import NoSuchAccount, Rejected, Unavailable
from bot.formats.bluesky import POSTS, post_from_record
from bot.models import Account, Mention, Message, Receipt
from bot.platforms.bluesky import composing, profiles
from bot.platforms.bluesky.login import Login
from bot.platforms.bluesky.notifications import mentions_after
from bot.platforms.bluesky.repository import PROFILES, Repository, Stored, rkey_of, stored_in
from bot.platforms.bluesky.xrpc import Declined
from bot.platforms.payloads import Json, optional, records, required
from bot.platforms.protocol import Vault
from bot.settings import Settings


class BlueskyPublisher:
    """A message's key is its record key. Every `ref` here is an at:// URI."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._login = Login(settings, vault)
        self._repository = cache(lambda: Repository(self._login.session.did, settings))

    def me(self) -> Account:
        description = self._login.check()
        profile = self._own_record(PROFILES, "self")
        return profiles.account(description, profiles.self_labels(profile.value) if profile else [])

    def fits(self, message: Message) -> bool:
        return composing.fits(message)

    def new_key(self, now: datetime) -> str:
        return composing.new_tid(now)

    def send(self, message: Message) -> Receipt:
        parent = self._parent(message.parent.ref) if message.parent else None
        record = composing.post_record(message, parent)
        try:
            # Repeating createRecord gives a 500, like an outage. Repeating this changes nothing.
            reply = self._write("putRecord", POSTS, message.key, record=record)
        except Declined as error:
            if error.status in {400, 413} and error.name:
                raise Rejected(f"Bluesky will not take this post ({error.name})") from None
            raise
        return self._receipt(required(reply, "uri", str))

    def find(self, message: Message) -> Receipt | None:
        stored = self._own_record(POSTS, message.key)
        return self._receipt(stored.uri) if stored else None

    def delete(self, ref: str) -> None:
        self._write("deleteRecord", POSTS, rkey_of(ref))

    def mentions(self, cursor: str | None, *, limit: int) -> tuple[list[Mention], str | None]:
        return mentions_after(cursor, self._login)

    def missing_permissions(self) -> list[str]:
        """Any password that logs in can do all that Mynah needs."""
        self._login.check()
        return []

    def mark_as_bot(self) -> bool:
        stored = self._own_record(PROFILES, "self") or Stored("", "", {"$type": PROFILES})
        if profiles.BOT_LABEL not in profiles.self_labels(stored.value):
            record = profiles.with_bot_label(stored.value)
            # With swapRecord, an edit that the owner makes meanwhile is not overwritten.
            self._write("putRecord", PROFILES, "self", record=record, swapRecord=stored.cid or None)
        return True

    def _own_record(self, collection: str, rkey: str) -> Stored | None:
        """From the server that holds it, since any other may lag behind a write."""
        try:
            return self._repository().get(collection, rkey)
        except NoSuchAccount as error:
            self._login.check()
            raise Unavailable(str(error)) from None

    def _parent(self, ref: str) -> Stored:
        if ref.startswith(f"at://{self._login.session.did}/"):
            parent = self._own_record(POSTS, rkey_of(ref))
        else:
            parent = self._strangers_post(ref)
        if parent is None:
            raise Rejected("the post to reply to is gone from Bluesky, or hidden from the bot")
        return parent

    def _strangers_post(self, ref: str) -> Stored | None:
        """From the AppView, so that a mention never leads the bot to the sender's own server."""
        for view in records(self._login.query("app.bsky.feed.getPosts", {"uris": [ref]}).get("posts")):
            if not optional(view, "viewer", dict).get("replyDisabled"):
                return stored_in(view, "record")
        return None

    def _write(self, method: str, collection: str, rkey: str, **fields: object) -> Json:
        data = {"repo": self._login.session.did, "collection": collection, "rkey": rkey, **fields}
        return self._login.procedure(f"com.atproto.repo.{method}", data)

    def _receipt(self, uri: str) -> Receipt:
        post = post_from_record(self._login.session.did, rkey_of(uri), {})
        return Receipt(post.id, post.url)
