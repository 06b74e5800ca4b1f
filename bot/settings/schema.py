"""Every setting: its name, default and parser. `MYNAH_POST_EVERY` is `Settings.post_every`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import time, timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Any
from zoneinfo import ZoneInfo

from bot.models import Address, Style, Visibility
from bot.settings import values
from bot.settings.networks import NETWORKS


def _setting(
    default: Any, parse: Callable[[str], Any] = str, *, own: bool = False, secret: bool = False
) -> Any:
    """An `own` setting is an account or address, which one of several bots never inherits."""
    metadata = {"parse": parse, "own": own, "secret": secret}
    return field(default_factory=lambda: default, repr=not secret, metadata=metadata)


def _targets(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(values.one_of(*NETWORKS), values.items(text))))


def _path(text: str) -> Path:
    return Path(text).expanduser()


@dataclass(frozen=True, slots=True)
class Settings:
    name: str = "mynah"
    # None when the environment alone describes the bot.
    file: Path | None = None

    sources: tuple[Address, ...] = _setting((), values.addresses, own=True)
    source_tokens: Mapping[str, str] = _setting(
        MappingProxyType({}), values.server_tokens, own=True, secret=True
    )
    targets: tuple[str, ...] = _setting(("console",), _targets)
    owner: tuple[Address, ...] = _setting((), values.addresses, own=True)

    mastodon_url: str = _setting("", values.server_url, own=True)
    mastodon_token: str = _setting("", values.token, own=True, secret=True)
    visibility: Visibility = _setting("unlisted", values.one_of("public", "unlisted", "private"))
    content_warning: str = _setting("", values.phrase)

    bluesky_handle: str = _setting("", lambda text: text.removeprefix("@"), own=True)
    bluesky_password: str = _setting("", own=True, secret=True)
    bluesky_url: str = _setting("https://bsky.social", values.server_url, own=True)
    bluesky_directory_url: str = _setting("", values.server_url, own=True)

    x_api_key: str = _setting("", values.token, own=True, secret=True)
    x_api_secret: str = _setting("", values.token, own=True, secret=True)
    x_access_token: str = _setting("", values.token, own=True, secret=True)
    x_access_secret: str = _setting("", values.token, own=True, secret=True)
    x_url: str = _setting("https://api.x.com", values.server_url, own=True)
    x_monthly_reads: int = _setting(2000, values.whole_number(0, 10_000_000))
    x_monthly_posts: int = _setting(300, values.whole_number(0, 1_000_000))

    post_every: timedelta = _setting(timedelta(hours=3), values.duration)
    post_cron: str = _setting("", values.cron_line)
    harvest_every: timedelta = _setting(timedelta(hours=1), values.duration)
    quiet_hours: tuple[time, time] | None = _setting(None, values.hours)
    timezone: ZoneInfo | None = _setting(None, values.zone)

    order: int = _setting(2, values.whole_number(1, 5))
    style: Style = _setting("best", values.one_of("best", "classic"))
    blocklist: Path | None = _setting(None, _path)
    sensitive: Path | None = _setting(None, _path)
    exclude: re.Pattern[str] | None = _setting(None, values.pattern)
    hashtags: bool = _setting(False, values.flag)
    approval: bool = _setting(False, values.flag)
    credit: bool = _setting(False, values.flag)
    credit_notify: bool = _setting(False, values.flag)
    keep_deleted: bool = _setting(False, values.flag)

    replies: bool = _setting(False, values.flag)
    mentions_every: timedelta = _setting(timedelta(minutes=2), values.duration)
    reply_gap: timedelta = _setting(timedelta(minutes=2), values.duration)
    replies_per_thread: int = _setting(3, values.whole_number(1, 1000))
    replies_per_account: int = _setting(5, values.whole_number(1, 1000))
    replies_per_hour: int = _setting(10, values.whole_number(1, 1000))

    data_dir: Path = _setting(Path("data"), _path)
    database_url: str = _setting("", values.database_url, secret=True)
    web: tuple[str, int] | None = _setting(("127.0.0.1", 8080), values.listen_address)
    log_level: str = _setting("info", values.one_of("debug", "info", "warning", "error"))

    @property
    def origin(self) -> str:
        """Where the owner changes a setting, for messages."""
        return str(self.file) if self.file else "the environment"

    def has_account(self, network: str) -> bool:
        return all(getattr(self, name) for name in NETWORKS[network].needs)
