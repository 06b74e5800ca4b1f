"""Monthly caps on what a platform bills for. Jobs ask before a request; adapters report what they read."""

import sys
from datetime import datetime, timedelta
from typing import Literal

from bot.errors import Refused
from bot.jobs.context import Bot
from bot.jobs.timetable import Timetable
from bot.settings import NETWORKS, key_of

Use = Literal["reads", "posts"]

# The least that X lets a request ask for.
SMALLEST_READ = 5
# A profile costs as much as two posts.
PROFILE_READS = 2
# The originals of a post, and now and then a second try.
READS_PER_CHECK = {"best": 3, "classic": 6}
# For looking at the bot's own timeline.
READS_FOR_UNSURE_SENDS = 20
SHARE_FOR_MENTIONS = 0.1


class Budget:
    """Without limit where the platform is free."""

    def __init__(self, bot: Bot, network: str) -> None:
        self._bot = bot
        self._network = network
        self._store = bot.ledger or bot.store
        self._prefix = f"billed:{network}:{bot.now():%Y-%m}:"
        self.is_billed = NETWORKS[network].billed

    def cap(self, use: Use) -> int:
        return int(getattr(self._bot.settings, f"{self._network}_monthly_{use}"))

    def used(self, use: Use) -> int:
        return self._store.counters.under(self._prefix).get(use, 0)

    def held_back(self) -> int:
        """Reads kept for checking the originals behind the rest of this month's posts."""
        settings, now = self._bot.settings, self._bot.now()
        sources = sum(source.network == self._network for source in settings.sources)
        if self._bot.ledger:
            return 0
        posts = Timetable(settings).turns_between(now, _next_month(now)) if sources else 0
        # Consent is asked daily even when nothing more may be harvested.
        profiles = ((_next_month(now) - now).days + 2) * sources * PROFILE_READS
        looks = READS_FOR_UNSURE_SENDS if self._network in settings.targets else 0
        return min(posts * READS_PER_CHECK[settings.style] + profiles + looks, self.cap("reads") * 3 // 4)

    def spare_reads(self) -> int:
        return self.cap("reads") - self.used("reads") - self.held_back() if self.is_billed else sys.maxsize

    def harvest_reads(self) -> int:
        """A long history must not leave the bot deaf to mentions for the rest of the month."""
        settings = self._bot.settings
        is_listening = self.is_billed and settings.replies and self._network in settings.targets
        return self.spare_reads() - (int(self.cap("reads") * SHARE_FOR_MENTIONS) if is_listening else 0)

    def page_size(self, wanted: int, available: int) -> int:
        """How much a harvest or a poll may ask for."""
        size = min(max(wanted, SMALLEST_READ), available)
        if size < SMALLEST_READ:
            raise self._spent("reads", "is used up, apart from what is held back for posts and replies")
        return size

    def require(self, use: Use, amount: int) -> None:
        if self.is_billed and self.used(use) + amount > self.cap(use):
            raise self._spent(use, "is used up")

    def count(self, use: Use, amount: int) -> None:
        if self.is_billed and amount:
            self._store.counters.add({self._prefix + use: amount})

    def _spent(self, use: Use, state: str) -> Refused:
        return Refused(
            f"This month's cap of {self.cap(use):,} {use} on {NETWORKS[self._network].title} {state}."
            f" Wait for the 1st, or raise {key_of(f'{self._network}_monthly_{use}')}."
        )


def reads_paid_for(bot: Bot) -> int:
    """This month's, on every network."""
    billed = (name for name, facts in NETWORKS.items() if facts.billed and bot.settings.has_account(name))
    return sum(Budget(bot, name).used("reads") for name in billed)


def _next_month(now: datetime) -> datetime:
    return (now.replace(day=1) + timedelta(days=32)).replace(day=1, hour=0, minute=0, second=0)
