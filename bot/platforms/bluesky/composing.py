"""From a message to a post record and its key."""

import itertools
import secrets
from datetime import UTC, datetime

import regex
from atproto_client.models.utils import get_model_as_dict
from atproto_client.utils import detect_facets, detect_mentions

from bot.formats.bluesky import POSTS
from bot.models import Message
from bot.platforms.bluesky.profiles import did_of
from bot.platforms.bluesky.repository import Stored
from bot.platforms.payloads import Json, optional, required
from bot.platforms.protocol import with_warning

MAX_GRAPHEMES = 300
MAX_BYTES = 3000
_TID_DIGITS = "234567abcdefghijklmnopqrstuvwxyz"
# A TID is microseconds and a 10-bit clock id, so this many fit in a millisecond.
_TIDS_PER_MILLISECOND = 1000 * 1024
_serial = itertools.count(secrets.randbelow(_TIDS_PER_MILLISECOND))


def new_tid(now: datetime) -> str:
    """Sorts by time, and differs from any other made in the same millisecond."""
    number = int(now.timestamp() * 1000) * _TIDS_PER_MILLISECOND + next(_serial) % _TIDS_PER_MILLISECOND
    return "".join(_TID_DIGITS[number >> shift & 31] for shift in range(60, -1, -5))


def fits(message: Message) -> bool:
    text = with_warning(message)
    return len(text) <= MAX_GRAPHEMES or (
        len(text.encode()) <= MAX_BYTES and len(regex.findall(r"\X", text)) <= MAX_GRAPHEMES
    )


def post_record(message: Message, parent: Stored | None) -> Json:
    """No `langs`, since Mynah does not know the language. A reply needs no handle: its addressee is told."""
    text = with_warning(message)
    created_at = message.created_at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    record: Json = {"$type": POSTS, "text": text, "createdAt": created_at}
    if facets := [*_mentions(text, message), *_tags_and_links(text)]:
        record["facets"] = sorted(facets, key=lambda facet: facet["index"]["byteStart"])
    if parent:
        link = {"uri": parent.uri, "cid": parent.cid}
        root = optional(optional(parent.value, "reply", dict), "root", dict) or link
        record["reply"] = {"root": {key: required(root, key, str) for key in link}, "parent": link}
    return record


def _mentions(text: str, message: Message) -> list[Json]:
    """A handle without a facet is plain text, and notifies nobody."""
    allowed = [message.notify, message.parent.author if message.parent else None]
    dids = {account.handle.lower(): did_of(account) for account in allowed if account}
    return [
        {
            "index": {"byteStart": found.byte_start, "byteEnd": found.byte_end},
            "features": [{"$type": "app.bsky.richtext.facet#mention", "did": dids[found.handle.lower()]}],
        }
        for found in detect_mentions(text)
        if found.handle.lower() in dids
    ]


def _tags_and_links(text: str) -> list[Json]:
    """Only what is plainly written as one: no $cashtags, and no link made of a bare domain or handle."""
    data = text.encode()
    marks = tuple(mark.encode() for mark in ("#", "＃", "https://", "http://"))
    return [
        get_model_as_dict(facet)
        for facet in detect_facets(text)
        if data.startswith(marks, facet.index.byte_start)
    ]
