"""JSON Lines, Mynah's own export among them, and JSON arrays of posts."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from bot.archives import text_stream
from bot.archives.records import Fields, find_text, parse_visibility
from bot.errors import BadExport
from bot.formats import mastodon
from bot.models import Post

_OPENING = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*\{\s*"|\[\s*"(?:[^"\\\n]|\\.)*"\s*(,\s*"|\]\s*$))')
_SOURCE_ID = re.compile(r"[a-z]+:(?!//)")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def is_json(sample: str) -> bool:
    return bool(_OPENING.match(sample))


def read_posts(text: Iterator[str], name: str, column: str) -> Iterator[Post]:
    has_text = False
    names: tuple[str, ...] = ()
    for record in _records(_values(text, name), column):
        if not column and _is_own_export(record):
            has_text = True
            yield _own_post(record)
            continue
        record = _flattened(record)
        names = tuple(record)
        fields = _fields(names, column)
        values = list(record.values())
        if fields and isinstance(values[fields.text], str):
            has_text = True
            yield fields.post(values)
        else:
            yield Post("", "", withheld="no_text")
    if names and not has_text:
        wanted = f"text in a field {column!r}" if column else "field that is named like a post's text"
        raise BadExport(f"{name} has no {wanted}. Choose among {', '.join(names[:20])} with --column.")


def _values(text: Iterator[str], name: str) -> Iterator[Any]:
    first = next(text, "")
    text = chain([first], text)
    opening = first.lstrip().partition("\n")[0].rstrip()
    if opening.startswith("[") or opening.endswith(("{", "[", ",")):
        from bot.archives import json_stream

        return json_stream.items(map(str.encode, text), "item" if opening[0] == "[" else "", name)
    return _parsed_lines(text_stream.lines(text), name)


def _parsed_lines(lines: Iterable[str], name: str) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end keep their byte-order marks.
        if line := line.lstrip("\ufeff").strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                raise BadExport(
                    f"line {number} of {name} is cut short, nested too deeply or not valid JSON. "
                    "If the file is plain text, add --format text."
                ) from None
            yield _without_half_emoji(value) if _SURROGATE_ESCAPE.search(line) else value


def _without_half_emoji(value: Any) -> Any:
    """Clipping a post can leave half a surrogate pair, which no database accepts."""
    if isinstance(value, dict):
        return {name: _without_half_emoji(field) for name, field in value.items()}
    if isinstance(value, list):
        return [_without_half_emoji(member) for member in value]
    return value.encode(errors="ignore").decode() if isinstance(value, str) else value


def _records(values: Iterable[Any], column: str) -> Iterator[dict[str, Any]]:
    for value in values:
        if isinstance(value, str):
            yield {column or "text": value}
        elif not isinstance(value, dict):
            raise BadExport("its JSON is not a series of objects. If it is plain text, add --format text.")
        elif isinstance(value.get("tweet"), dict):
            yield value["tweet"]
        elif "text" not in value and (page := _page(value)):
            yield from _records(page, column)
        else:
            yield value


def _page(value: dict[str, Any]) -> list[Any]:
    """The posts in a saved API reply."""
    pages = (value.get(name) for name in ("data", "tweets", "statuses", "posts"))
    return next((page for page in pages if isinstance(page, list)), [])


def _is_own_export(record: dict[str, Any]) -> bool:
    # X has a "source" too: the app that posted.
    source = record.get("source")
    return (
        isinstance(source, str)
        and isinstance(record.get("id"), str)
        and isinstance(record.get("text"), str)
        and bool(_SOURCE_ID.match(source))
    )


def _own_post(record: dict[str, Any]) -> Post:
    text = record["text"]
    return Post(
        id=record["id"],
        text=text,
        ref=str(record.get("ref") or ""),
        url=str(record.get("url") or ""),
        visibility=parse_visibility(record.get("visibility")),
        is_reply=text.startswith("@"),
        source=record["source"],
    )


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """Brings up what the platforms' own JSON keeps in nested fields."""
    for name, field in ("extended_tweet", "full_text"), ("note_tweet", "text"), ("note_post", "text"):
        if isinstance(record.get(name), dict) and field in record[name]:
            record["full_text"] = record[name][field]
    if "attributedTo" in record:
        record |= {"visibility": mastodon.audience(record), "cw": record.get("summary")}
    return record


@lru_cache(maxsize=256)
def _fields(names: tuple[str, ...], column: str) -> Fields | None:
    text = find_text(names, column)
    return None if text is None else Fields(names, text)
