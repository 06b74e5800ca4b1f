"""Bluesky's servers for the contract suite."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from bot.models import Address
from bot.settings import Settings
from tests.fakes.bluesky import FakeBluesky
from tests.platforms.harness import FakeHarness, Harness
from tests.servers.bluesky import shared_bluesky_server
from tests.servers.bluesky.people import Person


class Bluesky(FakeHarness):
    network = "bluesky"
    make_fake = FakeBluesky


class RealBluesky(Harness):
    network = "bluesky"
    patience = 60

    def __init__(self) -> None:
        self.bot = Person(shared_bluesky_server(), "postbot")
        self.author = Person(shared_bluesky_server(), "alice")
        super().__init__(Settings(**self.bot.bot_settings()), Address("bluesky", self.author.handle))

    @classmethod
    @contextmanager
    def start(cls, folder: Path) -> Iterator[Self]:
        yield cls()

    def add_post(self, text: str) -> str:
        return self.author.post(text).rpartition("/")[2]

    def delete_post(self, ref: str) -> None:
        self.author.delete(ref)

    def mention(self, text: str, parent_ref: str = "") -> None:
        self.author.post(text, to=self.bot, parent=parent_ref)

    def published(self) -> list[str]:
        return self.bot.texts()
