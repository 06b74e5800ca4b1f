"""Tries the bot's credentials, for `init` and `doctor`."""

from typing import NamedTuple

from bot.app.wiring import Bot
from bot.jobs.budget import PROFILE_READS, Budget
from bot.models import Account
from bot.settings import NETWORKS, Settings


class Login(NamedTuple):
    account: Account
    # What the credentials cannot do, each with its fix.
    shortcomings: list[str]


def networks_with_login(settings: Settings) -> list[str]:
    """Those that the bot posts to, and those that even a reader must log in to."""
    billed = [source.network for source in settings.sources if NETWORKS[source.network].billed]
    return [name for name in dict.fromkeys([*settings.targets, *billed]) if NETWORKS[name].needs]


def try_login(bot: Bot, network: str) -> Login:
    """Publishes nothing. Where profiles are billed, each of its two questions costs one."""
    is_target = network in bot.settings.targets
    Budget(bot, network).require("reads", PROFILE_READS * (1 + is_target))
    account = bot.account(network, ask_again=True)
    return Login(account, bot.publisher(network).missing_permissions() if is_target else [])
