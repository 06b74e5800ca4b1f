"""Mastodon's ids and HTML, which Pleroma, Akkoma and GoToSocial share."""

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_PARAGRAPHS = frozenset(["p", "div", "blockquote", "pre", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"])
_LINES = frozenset(["br", "li"])
_HIDDEN = frozenset(["script", "style", "-comment"])
_BLANK_LINES = re.compile(r"\n\s*\n")


def account_id(username: str, url: str) -> str:
    """`url` is the account's `uri` or `url`. Its host may differ from the domain in the handle."""
    host = urlsplit(url).netloc.rpartition("@")[2]
    return f"mastodon:{username}@{host}".lower()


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
