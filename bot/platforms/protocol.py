"""What Mynah needs from a network.

Adapters translate and nothing more: they never sleep, never retry a write, keep no state beyond
the vault, and raise only `PlatformError`s. Building one makes no request.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from bot.models import Account, Address, Mention, Message, Page, Post, Profile, Receipt
from bot.settings import Settings


class Vault(Protocol):
    """One bot's private, lasting memory, for sessions and facts about its server."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, value: str) -> None: ...

    def bill(self, network: str, reads: int) -> None:
        """Reports what a reply has cost, in posts read."""


class Reader(Protocol):
    """Reads one source account."""

    def profile(self) -> Profile: ...

    def page(self, profile_ref: str, *, newer_than: str | None, token: str | None, limit: int) -> Page:
        """Up to about `limit` posts from `token` on, or the newest when it is None.

        `newer_than` is the `ref` of a post already stored, which may since have been deleted.
        The page that reaches it is the last, and may hold it and older posts too.
        """

    def look_up(self, profile_ref: str, refs: Sequence[str]) -> dict[str, Post | None]:
        """Each post as it is now, or None when it is certainly gone. Doubtful ones are left out."""


class Publisher(Protocol):
    """Acts as the bot's account on one target."""

    def me(self) -> Account:
        """Asks the platform each time, so it also tests the credentials."""

    def fits(self, message: Message) -> bool:
        """By the platform's own count, with warning and addressee. Quick after the first call."""

    def new_key(self, now: datetime) -> str: ...

    def send(self, message: Message) -> Receipt: ...

    def find(self, message: Message) -> Receipt | None:
        """Looks for an earlier send of the message. None means that it is certainly not there."""

    def delete(self, ref: str) -> None:
        """Succeeds too if the post is gone already."""

    def mentions(self, cursor: str | None, *, limit: int) -> tuple[list[Mention], str | None]:
        """Mentions after `cursor`, oldest first, with the next cursor. Repeats are fine, gaps are not.

        With no cursor, the newest page. `limit` bounds the posts read where reading is billed.
        """

    def missing_permissions(self) -> list[str]:
        """What the credentials cannot do that Mynah needs, each with its fix. Publishes nothing."""

    def mark_as_bot(self) -> bool:
        """Sets the account's bot flag. False where the API has no way to."""


class Authorisation(Protocol):
    """A login by OAuth that waits for the owner."""

    @property
    def url(self) -> str:
        """Where the owner, logged in as the bot, approves and is shown a code."""

    def finish(self, code: str) -> str:
        """Exchanges the code for a token. Raises `Refused` for a wrong one."""


class Network(Protocol):
    """The module of one network."""

    def reader(self, address: Address, settings: Settings, vault: Vault) -> Reader: ...

    def publisher(self, settings: Settings, vault: Vault) -> Publisher: ...

    def begin_login(self, server: str) -> Authorisation:
        """Only where the network's facts name an `oauth_token`."""


def with_warning(message: Message) -> str:
    """The text to send where the network has no content warnings."""
    return f"{message.warning}\n\n{message.text}" if message.warning else message.text
