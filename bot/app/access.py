"""The secret that opens the owner's page, and the link that carries it."""

import secrets
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from bot.app import logs
from bot.errors import MynahError, UsageError
from bot.settings import Settings
from bot.store.folder import file_lock, make_private_folder, write_private_file

_FILE = "page-secret"
# Anything shorter was cut off or written by hand, and could be guessed.
_SHORTEST = 32
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def page_secret(data_dir: Path) -> str:
    """Made at the first call, by the service or by `mynah page`, whichever comes first."""
    make_private_folder(data_dir)
    path, secret = data_dir / _FILE, ""
    try:
        with file_lock(data_dir, _FILE):
            with suppress(FileNotFoundError):
                secret = path.read_text(encoding="ascii", errors="ignore").strip()
            if len(secret) < _SHORTEST:
                secret = secrets.token_urlsafe(32)
                write_private_file(path, secret)
    except OSError as error:
        raise MynahError(f"Cannot use {path}: {error.strerror}. Check who owns the data folder.") from None
    logs.hide(secret)
    return secret


def page_url(address: tuple[str, int]) -> str:
    """Where a browser on this machine finds a page that listens at the address."""
    host, port = address
    host = _LOOPBACK_OF.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def login_link(settings: Settings) -> str:
    if settings.web is None:
        raise UsageError(f"The page is off. Set MYNAH_WEB=127.0.0.1:8080 in {settings.origin}, and restart.")
    return f"{page_url(settings.web)}/login?secret={quote(page_secret(settings.data_dir), safe='')}"
