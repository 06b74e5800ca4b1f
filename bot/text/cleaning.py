"""Turns stored posts into the tokens that the chain learns."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.text.addresses import HANDLE, LINK, NAME, mark_addresses
from bot.text.holes import mend, split_quotation
from bot.text.patterns import lazy
from bot.text.tokens import GLUE, HOLE, tokenise


class Prepared(NamedTuple):
    tokens: list[str]
    # Why the post must not be remixed ("empty", "repost", "truncated"), or "". It still counts for copies.
    left_out: str


# Stops short of a handle that is the sentence's subject: "@pat's book", "@pat and @lee came".
_REPLY_HANDLES = lazy(rf"(?:{HANDLE}(?:[,:]?\s++(?!(?:and|&|und|et) @)|[,:]|$))++(?:[-–—:] )?")
_RESERVED = lazy(f"[{HOLE}{GLUE}\u200b]")
_CUT_BEFORE_LINK = lazy(rf"(?:…|\.\.\.)[)\]]? ?{LINK}(?: {LINK})?$")
# Shorter posts were not cut to fit a limit: their ellipsis is the author's.
_SHORTEST_CUT = 100
_LENGTH_LIMITS = {limit - spare for limit in (140, 280, 300, 500) for spare in range(3)}


def prepare(texts: Sequence[str]) -> list[Prepared]:
    """Cleans and tokenises sanitised posts. Each result depends on its own post alone."""
    return [_prepare(text) for text in texts]


def _prepare(post: str) -> Prepared:
    text = post if post.isascii() else _RESERVED.sub("", post)
    if handles := _REPLY_HANDLES.match(text):
        text = text[handles.end() :]
    text = mark_addresses(text)
    left_out = ""
    if NAME in text or LINK in text:
        own, quoted = split_quotation(text)
        if quoted and not own:
            own, left_out = quoted, "repost"
        elif len(post) >= _SHORTEST_CUT and _CUT_BEFORE_LINK.search(own):
            left_out = "truncated"
        text = mend(own)
    elif len(post) in _LENGTH_LIMITS and text.endswith(("…", "...")):
        left_out = "truncated"
    tokens = tokenise(text)
    return Prepared(tokens, left_out if tokens else "empty")
