"""Prints posts to standard output."""

import sys
from datetime import datetime
from uuid import uuid4

from bot.errors import Unavailable
from bot.models import Account, Mention, Message, Receipt
from bot.platforms.protocol import Publisher, Vault
from bot.settings import Settings
from bot.text import sanitise


def publisher(settings: Settings, vault: Vault) -> Publisher:
    return ConsolePublisher(settings.name)


class ConsolePublisher:
    def __init__(self, name: str) -> None:
        self._name = name

    def me(self) -> Account:
        return Account(f"console:{self._name}", self._name, is_bot=True)

    def fits(self, message: Message) -> bool:
        return True

    def new_key(self, now: datetime) -> str:
        return uuid4().hex

    def send(self, message: Message) -> Receipt:
        encoding = sys.stdout.encoding or "utf-8"
        line = f"{sanitise(message.text)}\n".encode(encoding, "replace").decode(encoding)
        try:
            # One write, so that the lines of several bots do not mix.
            sys.stdout.write(line)
            sys.stdout.flush()
        except OSError as error:
            raise Unavailable(f"standard output cannot be written: {error.strerror}") from None
        return Receipt(message.key)

    def find(self, message: Message) -> Receipt | None:
        """What was printed cannot be read back, so a post in doubt is printed again."""
        return None

    def delete(self, ref: str) -> None:
        """Nothing is kept, so the post is gone already."""

    def mentions(self, cursor: str | None, *, limit: int) -> tuple[list[Mention], str | None]:
        return [], cursor

    def missing_permissions(self) -> list[str]:
        return []

    def mark_as_bot(self) -> bool:
        return False
