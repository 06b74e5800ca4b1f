"""Turns the text of one setting into its value. A `ValueError` says what to write instead."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from bot.models import Address
from bot.settings.networks import account_examples, account_forms
from bot.text import sanitise

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def items(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^,;\s]+", text)))


def phrase(text: str) -> str:
    return " ".join(sanitise(text).split())


def flag(text: str) -> bool:
    if text.lower() in {"true", "yes", "on", "1"}:
        return True
    if text.lower() in {"false", "no", "off", "0"}:
        return False
    raise ValueError("write true or false")


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"write one of {', '.join(choices)}")
        return text.lower()

    return parse


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise ValueError(f"write a whole number from {least} to {most}, in digits only")
        return int(text)

    return parse


def duration(text: str) -> timedelta:
    units = "s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
    part = rf"(\d{{1,9}}(?:\.\d+)?)\s*({units})\s*"
    if re.fullmatch(f"(?:{part})+", text.lower()):
        seconds = sum(float(count) * _UNITS[unit[0]] for count, unit in re.findall(part, text.lower()))
        if 1 <= seconds <= 366 * _UNITS["d"]:
            return timedelta(seconds=seconds)
    raise ValueError("write a length of time with its unit, from 1s to 366d, such as 90s, 45m or 3h")


def duration_text(length: timedelta) -> str:
    """As the owner would write it."""
    seconds = length.total_seconds()
    unit = next((unit for unit in "dhm" if not seconds % _UNITS[unit]), "s")
    return f"{seconds / _UNITS[unit]:.10g}{unit}"


def cron_line(text: str) -> str:
    from cronsim import CronSim, CronSimError

    line = _CRON_NAMES.get(text.lower(), text)
    advice = "write five fields (minute, hour, day, month, weekday), such as 0 9 * * mon-fri"
    if len(line.split()) != 5:
        raise ValueError(advice)
    try:
        next(CronSim(line, datetime.now(UTC)))
    except CronSimError as error:
        raise ValueError(f"{str(error).lower()}; {advice}") from None
    except StopIteration:
        raise ValueError("that date never comes; check the day and month") from None
    return line


def hours(text: str) -> tuple[time, time]:
    clock = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?"
    if match := re.fullmatch(rf"{clock}\s*(?:[-–—]|to)\s*{clock}", text):
        start, end = (time(int(match[at]) % 24, int(match[at + 1] or 0)) for at in (1, 3))
        if start != end:
            return start, end
    raise ValueError("write two different times on the 24-hour clock, such as 23:00-07:00")


def zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        from difflib import get_close_matches
        from zoneinfo import available_timezones

        near = get_close_matches(text.title(), available_timezones(), 1, 0.5) or ["Europe/London"]
        raise ValueError(f"write an IANA time zone, such as {near[0]}") from None


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(sanitise(text), re.IGNORECASE)
    except re.error as error:
        raise ValueError(
            f"it is not a regular expression ({error}); put \\ before special characters"
        ) from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def server_url(text: str) -> str:
    """A server's base URL. Plain HTTP is for loopback only, since tokens travel to it."""
    advice = "write the server's address alone, such as https://example.social"
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        _ = url.port
    except ValueError:
        raise ValueError(advice) from None
    if not url.hostname or url.scheme not in {"", "http", "https"} or re.search(r"[@\s?#]", text):
        raise ValueError(advice)
    local = is_loopback(url.hostname)
    if url.scheme == "http" and not local:
        raise ValueError("write https://, since plain HTTP is allowed only on this machine")
    return f"{url.scheme or ('http' if local else 'https')}://{url.netloc.lower()}{url.path.rstrip('/')}"


def address(text: str) -> Address:
    bare = re.sub(r"[?#].*", "", text.strip()).rstrip("/")
    for network, form in account_forms():
        if match := re.fullmatch(form, bare, re.IGNORECASE):
            name, server = match["name"], match.groupdict().get("server")
            name = name if name.startswith("did:") else name.lower()
            return Address(network, name, server_url(server) if server else "")
    raise ValueError(
        f"write an account as {account_examples()} or a profile URL (files are learned with `mynah import`)"
    )


def addresses(text: str) -> tuple[Address, ...]:
    return tuple(dict.fromkeys(map(address, items(text))))


def token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("it holds a space or a character that no token has; paste it again")
    return text


def server_tokens(text: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in items(text)]
    if not all(server and secret for server, _, secret in pairs):
        raise ValueError("write server=token, such as example.social=abc123, with commas between servers")
    return {server_url(server): token(secret) for server, _, secret in pairs}


def database_url(text: str) -> str:
    if match := re.fullmatch(r"postgres(?:ql)?(?:\+psycopg)?://(.*)", text):
        return f"postgresql+psycopg://{match[1]}"
    if re.fullmatch(r"sqlite:///[^:].*", text):
        return text
    raise ValueError("write postgresql://user:password@host/database or sqlite:///path")


def listen_address(text: str) -> tuple[str, int] | None:
    if text.lower() in {"off", "false", "no"}:
        return None
    match = re.fullmatch(r"(?:(?:http://)?\[?([\w.:-]+?)\]?:)?(\d{1,5})/?", text)
    if not match or not 0 < int(match[2]) < 65536:
        raise ValueError("write an address and port, such as 127.0.0.1:8080, or off")
    return match[1] or "127.0.0.1", int(match[2])
