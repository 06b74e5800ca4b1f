"""What the contract suite needs from a server, fake or real."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from bot.models import Address, Message, Post
from bot.platforms import network
from bot.platforms.protocol import Publisher, Reader
from bot.settings import Settings
from tests.fakes.network import FakeNetwork, MemoryVault

T = TypeVar("T")


class Harness:
    """A server with the bot's account, and an empty account "alice"."""

    network: ClassVar[str]
    # Seconds that the server may take to show what was done.
    patience: ClassVar[float] = 0
    can_delete: ClassVar[bool] = True
    has_length_limit: ClassVar[bool] = True

    def __init__(self, settings: Settings, alice: Address) -> None:
        self.settings = settings
        self.alice = alice
        self.vault = MemoryVault()

    @classmethod
    @contextmanager
    def start(cls, folder: Path) -> Iterator[Self]:
        raise NotImplementedError

    def add_post(self, text: str) -> str:
        """Posts as alice, and returns the `Post.ref`."""
        raise NotImplementedError

    def delete_post(self, ref: str) -> None:
        raise NotImplementedError

    def mention(self, text: str, parent_ref: str = "") -> None:
        """Mentions the bot as alice, in reply to a `Receipt.ref` if one is given."""
        raise NotImplementedError

    def published(self) -> list[str]:
        """The texts of the bot's posts, oldest first."""
        raise NotImplementedError

    def reader(self, address: Address | None = None) -> Reader:
        """A new one each time, as after a restart."""
        return network(self.network).reader(address or self.alice, self.settings, self.vault)

    def publisher(self) -> Publisher:
        return network(self.network).publisher(self.settings, self.vault)

    def message(self, text: str, **details: Any) -> Message:
        now = datetime.now(UTC)
        return Message(text, self.publisher().new_key(now), **{"created_at": now} | details)

    def harvest(self, newer_than: str | None = None, limit: int = 10) -> list[Post]:
        """Alice's posts, newest first, read until the adapter is certain of the end."""
        ref = self.reader().profile().ref
        posts: dict[str, Post] = {}
        token = None
        for _ in range(200):
            page = self.reader().page(ref, newer_than=newer_than, token=token, limit=limit)
            posts |= {post.id: post for post in page.posts}
            if page.is_last:
                return list(posts.values())
            token = page.token
        raise AssertionError("no page was the last")

    def eventually(self, probe: Callable[[], T]) -> T:
        end = time.monotonic() + self.patience
        while not (result := probe()) and time.monotonic() < end:
            time.sleep(self.patience / 200)
        return result


class FakeHarness(Harness):
    """A subclass only names its fake."""

    make_fake: ClassVar[Callable[[], FakeNetwork]]
    # A fake notices a closed connection in a thread of its own.
    patience = 2

    def __init__(self, fake: FakeNetwork) -> None:
        fake.add_account("alice")
        super().__init__(Settings(**fake.settings), fake.address("alice"))
        self.fake = fake

    @classmethod
    @contextmanager
    def start(cls, folder: Path) -> Iterator[Self]:
        with cls.make_fake() as fake:
            yield cls(fake)

    def add_post(self, text: str) -> str:
        return self.fake.add_post("alice", text).ref

    def delete_post(self, ref: str) -> None:
        self.fake.delete_post(self.fake.posts[ref])

    def mention(self, text: str, parent_ref: str = "") -> None:
        self.fake.mention("alice", text, parent=self.fake.posts[parent_ref] if parent_ref else None)

    def published(self) -> list[str]:
        return [post.text for post in self.fake.published()]
