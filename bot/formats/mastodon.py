"""Mastodon's ids and HTML, which Pleroma, Akkoma and GoToSocial share."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bot.models import Visibility

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_PARAGRAPHS = frozenset(["p", "div", "blockquote", "pre", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"])
_LINES = frozenset(["br", "li"])
_HIDDEN = frozenset(["script", "style", "-comment"])
_BLANK_LINES = re.compile(r"\n\s*\n")
_STATUS_URI = re.compile(r"/statuses/(\w+)(?:/activity)?$")
_ACCOUNT_URI = re.compile(r"https?://[^/]+/users/([^/]+)")
_EVERYONE = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
_AUDIENCE_FIELDS: tuple[tuple[str, Visibility], ...] = (("to", "public"), ("cc", "unlisted"))


def account_id(username: str, url: str) -> str:
    """`url` is the account's `uri` or `url`. Its host may differ from the domain in the handle."""
    host = urlsplit(url).netloc.rpartition("@")[2]
    return f"mastodon:{username}@{host}".lower()


def ref_in(uri: str) -> str:
    """A status's id on its home server, where its URI shows it. Pleroma's do not."""
    status = _STATUS_URI.search(uri)
    return status[1] if status else ""


def username_in(uri: str) -> str:
    """The owner of an account's or a status's URI. Newer accounts have a number there instead."""
    account = _ACCOUNT_URI.match(uri)
    return account[1] if account else ""


def html_to_text(html: str) -> str:
    """A status as its author typed it: @mentions, #tags, whole links and line breaks."""
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(html).body
    parts: list[str] = []
    # A stack, since a remote server chooses how deep the markup nests.
    pending: list[LexborNode | str | None] = [body.child if body else None]
    while pending:
        node = pending.pop()
        if node is None:
            continue
        if isinstance(node, str):
            parts.append(node)
            continue
        pending.append(node.next)
        tag = node.tag
        if tag == "-text":
            parts.append(node.text_content or "")
        elif tag in _HIDDEN or "quote-inline" in (node.attributes.get("class") or ""):
            continue
        elif tag == "a":
            parts.append(_link_text(node))
        elif tag in _PARAGRAPHS:
            parts.append("\n\n")
            pending += ("\n\n", node.child)
        else:
            if tag in _LINES:
                parts.append("\n")
            pending.append(node.child)
    return _BLANK_LINES.sub("\n\n", "".join(parts).strip())


def _link_text(link: "LexborNode") -> str:
    label = link.text()
    attributes = link.attributes
    # Friendica leaves the "@" or "#" outside the link, so the label alone does not tell.
    roles = f"{attributes.get('class')} {attributes.get('rel')}".split()
    if label.startswith(("@", "#")) or not {"mention", "hashtag", "tag"}.isdisjoint(roles):
        return label
    return attributes.get("href") or label


def audience(activity: dict[str, Any]) -> Visibility:
    """Who may see an ActivityPub activity or object. Followers-only and direct are both "private"."""
    for field, visibility in _AUDIENCE_FIELDS:
        addressed = activity.get(field)
        if any(
            address in _EVERYONE for address in (addressed if isinstance(addressed, list) else [addressed])
        ):
            return visibility
    return "private"
