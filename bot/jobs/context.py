"""What every job is given: one bot, with its settings, store, adapters and clock."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from bot.models import Account, Address
from bot.platforms.protocol import Publisher, Reader
from bot.settings import NETWORKS, Settings, secrets_of, without_secrets
from bot.store import Store

if TYPE_CHECKING:
    from bot.chain import Chain


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


@dataclass
class Bot:
    settings: Settings
    store: Store
    reader: Callable[[Address], Reader]
    publisher: Callable[[str], Publisher]
    # None keeps the index in memory.
    index_folder: Path | None
    clock: Clock = field(default_factory=Clock)
    random: Random = field(default_factory=Random)
    # The owner is asking right now, so earlier failures are no reason to wait.
    eager: bool = False
    # Where billed use is counted, when `store` is a scratch one.
    ledger: Store | None = None
    # True once the process has been told to stop; long jobs look between steps.
    is_stopping: Callable[[], bool] = bool
    # What `learn` gave last. Opening it again would cost as much as writing a post.
    chain: "Chain | None" = None

    @property
    def log(self) -> logging.LoggerAdapter[logging.Logger]:
        return logging.LoggerAdapter(logging.getLogger("mynah"), {"bot": self.settings.name})

    def now(self) -> datetime:
        return self.clock.now()

    def redact(self, text: str) -> str:
        return without_secrets(text, secrets_of(self.settings))

    def credentials_digest(self, network: str) -> str:
        """Changes when the owner changes the bot's account on the network."""
        facts = NETWORKS[network]
        values = [getattr(self.settings, name) for name in (*facts.needs, facts.server) if name]
        return blake2b(repr(values).encode(), digest_size=8).hexdigest()

    def account(self, network: str, *, ask_again: bool = False) -> Account:
        """The bot's own account. It is asked for once, since X bills for that."""
        digest = self.credentials_digest(network)
        known = self.store.notes.get(f"account:{network}")
        if known and known["digest"] == digest and not ask_again:
            return Account(**known["account"])
        account = self.publisher(network).me()
        self.store.notes.put(f"account:{network}", {"digest": digest, "account": asdict(account)})
        return account
