"""Log lines on standard error, with no secret and no control character in them."""

import logging
import sys

from bot.settings import Settings, secrets_of
from bot.text import sanitise

_secrets: set[str] = set()


def hide_secrets(settings: Settings) -> None:
    # Very short ones would match ordinary words.
    _secrets.update(secret for secret in secrets_of(settings) if len(secret) > 5)


def hide(secret: str) -> None:
    _secrets.add(secret)


def safe(text: str) -> str:
    for secret in [secret for secret in list(_secrets) if secret in text]:
        text = text.replace(secret, "[secret]")
    return sanitise(text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return safe(super().format(record))


def start(level: str, *, is_service: bool) -> None:
    """The libraries stay at warnings whatever the level, since their debug lines show whole requests."""
    layout = "%(asctime)s %(levelname)s [%(bot)s] %(message)s" if is_service else "%(message)s"
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(layout, "%Y-%m-%d %H:%M:%S", defaults={"bot": "service"}))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("mynah").setLevel(level.upper())
