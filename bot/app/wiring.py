"""Builds a bot from its settings. The only place that picks adapters and databases."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from typing import cast

from bot.jobs.budget import Budget
from bot.jobs.context import Bot
from bot.platforms import network
from bot.platforms.protocol import Authorisation
from bot.settings import NETWORKS, Settings
from bot.store import Store
from bot.store.database import Database
from bot.store.opening import close_databases, open_database, scratch_database

__all__ = [
    "Authorisation",
    "Bot",
    "begin_login",
    "close_databases",
    "database_of",
    "index_folder",
    "open_bot",
    "scratch_bot",
    "with_ledger",
]


def database_of(settings: Settings) -> Database:
    return open_database(settings.database_url, settings.data_dir)


def index_folder(settings: Settings) -> Path:
    return settings.data_dir / "index" / settings.name


def open_bot(settings: Settings, *, eager: bool = True, seed: int | None = None) -> Bot:
    """Cheap, and meant for one job or request. Only the schedule is not `eager`."""
    store = Store(database_of(settings), settings.name)
    return _wire(settings, store, index_folder(settings), eager, Random(seed))


def scratch_bot(settings: Settings, *, seed: int | None = None) -> Bot:
    """A bot that keeps everything in memory."""
    return _wire(settings, Store(scratch_database(), settings.name), None, True, Random(seed))


def with_ledger(scratch: Bot, ledger: Store) -> Bot:
    """The same scratch bot, with its billed use counted in a lasting store."""
    return _wire(scratch.settings, scratch.store, None, True, scratch.random, ledger)


def begin_login(settings: Settings, name: str) -> Authorisation:
    return network(name).begin_login(getattr(settings, NETWORKS[name].server))


def _wire(
    settings: Settings,
    store: Store,
    index: Path | None,
    eager: bool,
    random: Random,
    ledger: Store | None = None,
) -> Bot:
    bot: Bot = Bot(
        settings,
        store,
        reader=cache(lambda address: network(address.network).reader(address, settings, _Vault(bot))),
        publisher=cache(lambda target: network(target).publisher(settings, _Vault(bot))),
        index_folder=index,
        random=random,
        eager=eager,
        ledger=ledger,
    )
    # The vault and its bot form a cycle, which would hold an open index until the next full collection.
    return replace(bot)


class _Vault:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def get(self, key: str) -> str | None:
        return cast(str | None, self._bot.store.notes.get(key))

    def put(self, key: str, value: str) -> None:
        self._bot.store.notes.put(key, value)

    def bill(self, network: str, reads: int) -> None:
        Budget(self._bot, network).count("reads", reads)
