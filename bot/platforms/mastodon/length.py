"""How long a status may be, and how the server counts it."""

import json
import re
import time
from typing import NamedTuple

import regex

from bot.errors import RateLimited, Unavailable
from bot.platforms.mastodon.client import Client
from bot.platforms.payloads import Json, optional
from bot.platforms.protocol import Vault

_KEEP_SECONDS = 24 * 3600
_URL = re.compile(r"(?<![\w@#$])https?://[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}(?:[:/?#]\S*[\w/=#+-]|/)?")
_SERVER_OF_HANDLE = re.compile(r"(?<![=/\w])(@\w+(?:[.-]+\w+)*)@\w+(?:[.-]+\w+)*")
_GRAPHEME = regex.compile(r"\X")
_PLAIN_COUNTERS = re.compile("gotosocial|pleroma|akkoma", re.IGNORECASE)


class LengthRule(NamedTuple):
    limit: int
    url_length: int
    # Mastodon counts graphemes, and discounts links and handles. Others count every code point.
    is_plain: bool

    def allows(self, text: str, warning: str) -> bool:
        if self.is_plain:
            return len(warning) + len(text) <= self.limit
        counted = warning + _SERVER_OF_HANDLE.sub(r"\1", _URL.sub("x" * self.url_length, text))
        return len(counted) <= self.limit or len(_GRAPHEME.findall(counted)) <= self.limit


def length_rule(client: Client, vault: Vault) -> LengthRule:
    """Asks the server once a day. While it is down, the last answer stands."""
    key = f"mastodon:length:{client.server}"
    asked_at, *known = json.loads(vault.get(key) or "[0]")
    if known and abs(time.time() - asked_at) < _KEEP_SECONDS:
        return LengthRule(*known)
    try:
        rule = _stated_rule(client.instance())
    except (Unavailable, RateLimited):
        if not known:
            raise
        return LengthRule(*known)
    vault.put(key, json.dumps([time.time(), *rule]))
    return rule


def _stated_rule(instance: Json) -> LengthRule:
    statuses = optional(optional(instance, "configuration", dict), "statuses", dict)
    return LengthRule(
        limit=optional(statuses, "max_characters", int) or optional(instance, "max_toot_chars", int) or 500,
        url_length=min(optional(statuses, "characters_reserved_per_url", int) or 23, 1000),
        is_plain=bool(_PLAIN_COUNTERS.search(f"{instance.get('version')} {instance.get('source_url')}")),
    )
