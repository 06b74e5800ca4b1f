"""The accounts and posts of a fake network, and the controls that every fake shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from bot.models import Address, Visibility
from bot.settings import values
from tests.fakes.server import FakeServer

BOT = "bot"


@dataclass(eq=False)
class FakeAccount:
    """Change a field at any time to change what the server says."""

    name: str
    # What the network's API calls it.
    ref: str = ""
    # As `Account.id`.
    id: str = ""
    bio: str = ""
    is_bot: bool = False
    protected: bool = False
    follows_bot: bool = False
    blocks_bot: bool = False
    blocked_by_bot: bool = False
    suspended: bool = False
    deleted: bool = False
    # Oldest first, without the deleted ones.
    posts: list["FakePost"] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class FakePost:
    author: FakeAccount
    text: str
    # As `Post.ref` and `Post.id`.
    ref: str = ""
    id: str = ""
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    visibility: Visibility = "public"
    warning: str = ""
    parent: "FakePost | None" = None
    repost_of: "FakePost | None" = None
    deleted: bool = False

    @property
    def root(self) -> "FakePost":
        return self.parent.root if self.parent else self


class FakeNetwork(FakeServer, ABC):
    """Starts with one account, "bot", whose credentials are in `settings`."""

    # As in `bot.settings.NETWORKS`.
    name: str

    def __init__(self) -> None:
        super().__init__()
        self.accounts: dict[str, FakeAccount] = {}
        # By ref, with the deleted ones.
        self.posts: dict[str, FakePost] = {}
        # Posts that mention the bot, oldest first.
        self.mentions: list[FakePost] = []
        self.token_revoked = False
        self.bot = self.add_account(BOT)

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Keyword arguments for `Settings` that make the account "bot" the bot's."""

    @abstractmethod
    def source(self, name: str) -> str:
        """The account as MYNAH_SOURCES names it."""

    @abstractmethod
    def identify_account(self, account: FakeAccount) -> None:
        """Gives a new account its `ref` and `id`."""

    @abstractmethod
    def identify_post(self, post: FakePost) -> None:
        """Gives a new post its `ref` and `id`."""

    @property
    def env(self) -> dict[str, str]:
        """`settings`, as environment variables."""
        return {f"MYNAH_{key.upper()}": value for key, value in self.settings.items()}

    def address(self, name: str) -> Address:
        return values.address(self.source(name))

    def add_account(self, name: str, **details: Any) -> FakeAccount:
        """`details` are fields of `FakeAccount`."""
        with self.lock:
            account = FakeAccount(name, **details)
            self.identify_account(account)
            self.accounts[name] = account
            return account

    def add_post(self, author: str, text: str, **details: Any) -> FakePost:
        """`details` are fields of `FakePost`. An author who has no account gets one."""
        with self.lock:
            post = FakePost(self.accounts.get(author) or self.add_account(author), text, **details)
            self.identify_post(post)
            self.posts[post.ref] = post
            post.author.posts.append(post)
            return post

    def add_posts(self, author: str, texts: Iterable[str]) -> list[FakePost]:
        return [self.add_post(author, text) for text in texts]

    def edit_post(self, post: FakePost, text: str) -> None:
        post.text = text

    def delete_post(self, post: FakePost) -> None:
        with self.lock:
            post.deleted = True
            post.author.posts.remove(post)

    def mention(self, sender: str, text: str, **details: Any) -> FakePost:
        """Posts "@bot text", and notifies the bot."""
        with self.lock:
            post = self.add_post(sender, f"@{BOT} {text}", **details)
            self.mentions.append(post)
            return post

    def published(self) -> list[FakePost]:
        """The bot's posts, oldest first."""
        with self.lock:
            return list(self.bot.posts)

    def revoke_token(self) -> None:
        self.token_revoked = True

    def restore_token(self) -> None:
        self.token_revoked = False


class MemoryVault(dict[str, str]):
    billed = 0

    def bill(self, network: str, reads: int) -> None:
        self.billed += reads

    def put(self, key: str, value: str) -> None:
        self[key] = value
