"""Bluesky's ids and post records."""

from typing import Any

from bot.models import Post

POSTS = "app.bsky.feed.post"
_LINK = "app.bsky.richtext.facet#link"


def account_id(did: str) -> str:
    return f"bluesky:{did}"


def post_from_record(did: str, rkey: str, record: dict[str, Any]) -> Post:
    """`record` is plain JSON or CBOR data. Any client may have written it, so no field is trusted."""
    text = record.get("text")
    return Post(
        id=f"at://{did}/{POSTS}/{rkey}",
        text=_with_whole_links(text, record) if isinstance(text, str) else "",
        ref=rkey,
        url=f"https://bsky.app/profile/{did}/post/{rkey}",
        is_reply=bool(record.get("reply")),
        has_warning=bool(_objects(record.get("labels"), "values")),
    )


def _with_whole_links(text: str, record: dict[str, Any]) -> str:
    """Apps shorten a link to "example.com/a-lo..." and keep the address in a facet."""
    links = sorted(filter(None, map(_link, _objects(record, "facets"))))
    if not links:
        return text
    data = text.encode(errors="replace")
    parts = []
    done = 0
    for start, end, uri in links:
        if not done <= start < end <= len(data):
            continue
        label = data[start:end]
        # Words that were made into a link are still the author's words.
        if b"." in label and b" " not in label:
            parts += [data[done:start], uri.encode(errors="replace")]
            done = end
    return b"".join([*parts, data[done:]]).decode(errors="ignore")


def _link(facet: dict[str, Any]) -> tuple[int, int, str] | None:
    for feature in _objects(facet, "features"):
        match feature, facet.get("index"):
            case {"$type": kind, "uri": str(uri)}, {"byteStart": int(start), "byteEnd": int(end)}:
                if kind == _LINK:
                    return start, end, uri
    return None


def _objects(parent: object, key: str) -> list[dict[str, Any]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
