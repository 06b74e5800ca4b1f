"""Recognises a message among the bot's own posts, after the server has rewritten it."""

import html
import re
import unicodedata
from datetime import datetime, timedelta

from bot.models import Message

# For the rounding of timestamps, and clocks that were set since.
_SLACK = timedelta(seconds=30)
_REWRITTEN = re.compile(
    r"""
      @[\w.@:-]+                        # handles gain or lose their server
    | https?://\S+ | (?a:[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}(?:/\S*)?)  # links are shortened
    | </?[A-Za-z][^<>]*>                # snac lets tags through
    | :[a-z]\w*: | <3 | [:8X]-[Do] | \(ツ\)  # and turns these smileys into others
    """,
    re.VERBOSE,
)
_DECORATION = re.compile(r"[\W_]+")


def same_text(sent: str, shown: str) -> bool:
    """Compares letters and digits alone, which Markdown and changes of spacing leave as they are."""
    return _essence(sent) == _essence(shown)


def earliest(message: Message, clock_lead: float) -> datetime:
    """A post from before this time, on the server's clock, is not the message."""
    return message.created_at + timedelta(seconds=clock_lead) - _SLACK


def _essence(text: str) -> str:
    kept = _REWRITTEN.sub("", unicodedata.normalize("NFC", html.unescape(text)))
    # A post of nothing but emoji must not match every other such post.
    return _DECORATION.sub("", kept) or "".join(kept.split())
