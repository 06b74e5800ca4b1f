"""Turns stored posts into the tokens that the chain learns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.text.addresses import HANDLE, LINK, NAME, mark_addresses
from bot.text.holes import mend, split_quotation
from bot.text.normal import words
from bot.text.patterns import lazy
from bot.text.scripts import UNSPACED
from bot.text.tokens import GLUE, HOLE, tokenise


class Prepared(NamedTuple):
    tokens: list[str]
    # Why the post must not be remixed ("empty", "repost", "truncated"), or "". It still counts for copies.
    left_out: str
    # Its words with only links and handles taken out, if cleaning took more. A copy of either is a copy.
    uncut: Sequence[str] = ()


# Stops short of a handle that is the sentence's subject: "@pat's book", "@pat and @lee came", "@pat が来た".
_CARRIES_ON = "(?:and|&|und|et) @|さん|くん|ちゃん|が(?!ん)|[をのに]"
_REPLY_HANDLES = lazy(rf"(?:{HANDLE}(?:[,:]?\s++(?!{_CARRIES_ON})|[,:]|$))++(?:[-–—:] )?")
_LINK_OR_HANDLE = lazy(r"https?://\S+|pic\.twitter\.com/\S+|[@＠](?<![A-Za-z0-9_].)\w+(?:@[\w.-]+)?")
_RESERVED = lazy(f"[{HOLE}{GLUE}\u200b]")
_CUT_BEFORE_LINK = lazy(rf"(?:…|\.\.\.)[)\]]? ?{LINK}(?: {LINK})?$")
# Shorter posts were not cut to fit a limit: their ellipsis is the author's.
_SHORTEST_CUT = 100
_LENGTH_LIMITS = {limit - spare for limit in (140, 280, 300, 500) for spare in range(3)}

# The short cut that most posts take: reply handles, then one line with nothing to mend or segment.
_PLAIN = lazy(
    rf"""
    (?:@[A-Za-z0-9_]++\ )*+ (?![\s:–—-])
    ( (?: [^@＠.:0-9\n…{UNSPACED}{HOLE}{GLUE}\u200b]++
        | \.(?!\w) | :(?!//) | [0-9](?![0-9\ ()./-]{{6}}) | …
      )*+ )
    (?<!…) (?<!\.\.\.)
    """,
    re.VERBOSE,
)


def prepare(texts: Sequence[str]) -> list[Prepared]:
    """Cleans and tokenises sanitised posts. Each result depends on its own post alone."""
    is_plain = _PLAIN.fullmatch
    return [
        Prepared(tokens, "") if (plain := is_plain(text)) and (tokens := plain[1].split()) else clean(text)
        for text in texts
    ]


def clean(post: str) -> Prepared:
    """One post, with no short cut."""
    text = post if post.isascii() else _RESERVED.sub("", post)
    if handles := _REPLY_HANDLES.match(text):
        text = text[handles.end() :]
    text = mark_addresses(text)
    left_out = ""
    uncut: Sequence[str] = ()
    if NAME in text or LINK in text:
        own, quoted = split_quotation(text)
        if quoted and not own:
            own, left_out = quoted, "repost"
        elif len(post) >= _SHORTEST_CUT and _CUT_BEFORE_LINK.search(own):
            left_out = "truncated"
        text = mend(own)
        if (whole := words(_LINK_OR_HANDLE.sub("", post))) != words(text):
            uncut = whole
    elif len(post) in _LENGTH_LIMITS and text.endswith(("…", "...")):
        left_out = "truncated"
    tokens = tokenise(text)
    return Prepared(tokens, left_out if tokens else "empty", uncut)
