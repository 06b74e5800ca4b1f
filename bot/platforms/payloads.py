"""Takes values out of a server's JSON. Any other shape than the expected one is `Unavailable`."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from bot.errors import Unavailable
from bot.settings import without_secrets
from bot.text import sanitise

Json = dict[str, Any]
T = TypeVar("T")

_IDENTIFIER = re.compile(r"[\w-]{1,128}", re.ASCII)
_LONGEST_QUOTE = 160


def parse(body: bytes) -> Any:
    """None when it is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def garbled(what: str) -> Unavailable:
    return Unavailable(f"the server's reply has no usable {what}")


def record(value: Any) -> Json:
    if not isinstance(value, dict):
        raise garbled("object")
    return value


def records(value: Any) -> list[Json]:
    if not isinstance(value, list):
        raise garbled("list")
    return [record(item) for item in value]


def required(row: Json, name: str, kind: type[T]) -> T:
    value = row.get(name)
    if not isinstance(value, kind):
        raise garbled(f'"{name}"')
    return value


def optional(row: Json, name: str, kind: type[T]) -> T:
    """The kind's empty value when the field is missing or null."""
    return kind() if row.get(name) is None else required(row, name, kind)


def is_identifier(value: Any) -> bool:
    """Ids go into URLs, and into tokens with separators."""
    return isinstance(value, str) and bool(_IDENTIFIER.fullmatch(value))


def identifier(row: Json, name: str = "id") -> str:
    if not is_identifier(row.get(name)):
        raise garbled(f'"{name}"')
    return required(row, name, str)


def id_order(ref: str) -> tuple[int, str]:
    """Sorts the ids of one server from old to new."""
    return len(ref), ref


def label(row: Json, name: str) -> str:
    """A name or URL that may be shown, as one line. Empty when missing."""
    return "".join(sanitise(optional(row, name, str)).split())


def moment(row: Json, name: str = "created_at") -> datetime:
    try:
        value = datetime.fromisoformat(required(row, name, str))
        return value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise garbled(f'"{name}"') from None


def quote(text: Any, secrets: Iterable[str] = ()) -> str:
    """A server's own words for an error message: one short line, without any secret that it echoed."""
    line = " ".join(sanitise(text).split()) if isinstance(text, str) else ""
    line = without_secrets(line, secrets)
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…"
