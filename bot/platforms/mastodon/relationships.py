"""How other accounts stand to the bot's."""

from bot.platforms.mastodon.client import Client
from bot.platforms.payloads import Json, identifier, records

_BARRIERS = ("blocking", "blocked_by", "muting", "domain_blocking")


def relationship(bot: Client, account: str) -> Json:
    """One account at a time, since snac answers only for the last. Empty for a suspended one."""
    rows = records(bot.get("/api/v1/accounts/relationships", {"id[]": account}))
    return next((row for row in rows if identifier(row) == account), {})


def is_cut_off(bot: Client, account: str) -> bool:
    flags = relationship(bot, account)
    return any(flags.get(name) is True for name in _BARRIERS)
