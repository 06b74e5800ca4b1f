"""How other accounts stand to the bot's: consent, follows and blocks."""

import re

from bot.formats.mastodon import html_to_text
from bot.platforms.mastodon.client import Client
from bot.platforms.mastodon.entities import any_flag
from bot.platforms.payloads import Json, identifier, optional, records

_NOBOT = re.compile(r"#nobots?\b", re.IGNORECASE)
_BARRIERS = ("blocking", "blocked_by", "muting", "domain_blocking")


def relationship(bot: Client, account: str) -> Json:
    """One account at a time, since snac answers only for the last. Empty for a suspended one."""
    rows = records(bot.get("/api/v1/accounts/relationships", {"id[]": account}))
    return next((row for row in rows if identifier(row) == account), {})


def is_cut_off(bot: Client, account: str) -> bool:
    return any_flag(relationship(bot, account), _BARRIERS)


def says_nobot(account: Json) -> bool:
    return bool(_NOBOT.search(html_to_text(_self_description(account))))


def names(account: Json, *forms: str) -> bool:
    """Whether the profile has one of these handles or URLs, as text or as the target of a link."""
    markup = _self_description(account)
    text = f"{markup} {html_to_text(markup)}"
    return any(
        re.search(rf"(?<![\w.-]){re.escape(form)}(?![\w@/]|[.:-]\w)", text, re.IGNORECASE)
        for form in forms
        if form
    )


def _self_description(account: Json) -> str:
    fields = records(optional(account, "fields", list))
    parts = [optional(field, part, str) for field in fields for part in ("name", "value")]
    return "<br>".join([optional(account, "note", str), *parts, optional(account, "display_name", str)])
