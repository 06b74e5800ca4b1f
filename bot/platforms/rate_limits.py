"""Remembers what servers say about their rate limits, for all the bots of this process."""

import hashlib
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from bot.errors import RateLimited

# Each is followed by "remaining", "limit" and "reset". Mastodon's, Bluesky's, then X's three.
_HEADER_PREFIXES = (
    "x-ratelimit-",
    "ratelimit-",
    "x-rate-limit-",
    "x-user-limit-24hour-",
    "x-app-limit-24hour-",
)
_RESERVED_SHARE = 0.1
_DEFAULT_WAIT = 60.0
_LONGEST_WAIT = 24 * 3600.0

_lock = threading.Lock()
# Until when an allowance is spent, and until when it is down to its reserve.
_spent: dict[bytes, float] = {}
_low: dict[bytes, float] = {}


class Allowance:
    """The requests that a server grants one credential, or all anonymous readers.

    Call `check` before a request and `record` after it. `scope` separates limits that the
    server counts apart.
    """

    def __init__(self, server: str, credential: str = "", scope: str = "") -> None:
        self._host = urlsplit(server).netloc
        self._key = hashlib.sha256(f"{server}\n{credential}\n{scope}".encode()).digest()

    def check(self, *, leave_reserve: bool = False) -> None:
        """Raises `RateLimited` while nothing is left. Bulk work stops earlier, with `leave_reserve`."""
        until = max(_spent.get(self._key, 0), _low.get(self._key, 0) if leave_reserve else 0)
        if until > time.time():
            raise self._error(until)

    def record(self, status: int, headers: Mapping[str, str]) -> None:
        """Notes a reply's headers, whatever their case, and raises `RateLimited` if it is a 429."""
        headers = {name.lower(): value for name, value in headers.items()}
        spent, low, uncounted = [], [], []
        for prefix in _HEADER_PREFIXES:
            if (reset := _moment(headers.get(f"{prefix}reset", ""), headers)) is None:
                continue
            if (remaining := _number(headers.get(f"{prefix}remaining", ""))) is None:
                uncounted.append(reset)
            elif remaining <= 0:
                spent.append(reset)
            elif remaining <= _RESERVED_SHARE * (_number(headers.get(f"{prefix}limit", "")) or 0):
                low.append(reset)
        if status == 429:
            if retry := _moment(headers.get("retry-after", ""), headers):
                spent.append(retry)
            until = max(spent) if spent else min(uncounted, default=time.time() + _DEFAULT_WAIT)
            self._hold(_spent, until)
            raise self._error(until)
        if spent:
            self._hold(_spent, max(spent))
        elif low:
            self._hold(_low, max(low))

    def _hold(self, holds: dict[bytes, float], until: float) -> None:
        with _lock:
            now = time.time()
            for key in [key for key, end in holds.items() if end <= now]:
                del holds[key]
            holds[self._key] = max(until, holds.get(self._key, 0))

    def _error(self, until: float) -> RateLimited:
        moment = datetime.fromtimestamp(until, UTC)
        return RateLimited(f"{self._host} allows no more requests until {moment:%H:%M:%S} UTC", moment)


def clock_lead(headers: Mapping[str, str]) -> float:
    """How many seconds the server's clock is ahead of ours, by its `date` header."""
    theirs = _date(headers.get("date", ""))
    lead = 0 if theirs is None else theirs - time.time()
    # The header counts whole seconds, and takes a moment to arrive.
    return lead if abs(lead) > 2 else 0


def _moment(text: str, headers: Mapping[str, str]) -> float | None:
    """A reset on our clock, from a date, epoch seconds or seconds from now. None unless it lies ahead."""
    if (value := _number(text) or _date(text)) is None:
        return None
    now = time.time()
    is_delay = value < 1e9
    moment = now + value if is_delay else value - clock_lead(headers)
    return min(moment, now + _LONGEST_WAIT) if moment > now else None


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _date(text: str) -> float | None:
    if text:
        for parse in (datetime.fromisoformat, parsedate_to_datetime):
            with suppress(ValueError, OverflowError):
                moment = parse(text)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
