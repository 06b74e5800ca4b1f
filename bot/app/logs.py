"""Log lines on standard error, with no secret and no control character in them."""

import logging
import sys

from bot.settings import Settings, secrets_of, without_secrets
from bot.text import sanitise

_secrets: set[str] = set()


def hide_secrets(settings: Settings) -> None:
    _secrets.update(secrets_of(settings))


def hide(secret: str) -> None:
    _secrets.add(secret)


def safe(text: str) -> str:
    return sanitise(without_secrets(text, list(_secrets)))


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
