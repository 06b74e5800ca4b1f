"""How times, numbers, messages and links read on the page."""

import re
from datetime import UTC, datetime
from difflib import SequenceMatcher

from flask import Flask
from markupsafe import Markup, escape

from bot.app.logs import safe
from bot.app.status import show_time
from bot.app.tracing import Trace
from bot.settings import NETWORKS

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_WEB_LINK = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


def install(site: Flask) -> None:
    filters = (counted, from_now, message, network, percent, thousands, words_in)
    site.jinja_env.filters.update({function.__name__: function for function in filters})
    site.jinja_env.tests["web_link"] = is_web_link
    site.jinja_env.globals.update(show_time=show_time, borrowed=borrowed)


def thousands(count: int) -> str:
    return f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(probability: float) -> str:
    return f"{probability:.1%}" if probability >= 0.001 else "<0.1%"


def from_now(moment: datetime) -> str:
    ahead = (moment - datetime.now(UTC)).total_seconds()
    if abs(ahead) < 5:
        return "now"
    unit, size = next((unit, size) for unit, size in _UNITS if abs(ahead) >= 1.5 * size)
    span = counted(round(abs(ahead) / size), unit)
    return f"in {span}" if ahead > 0 else f"{span} ago"


def network(name: str) -> str:
    return NETWORKS[name].title


def message(text: str) -> Markup:
    """One of Mynah's own messages, without secrets, and with its `commands` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(safe(text)))))


def is_web_link(url: str) -> bool:
    """A stored link comes from a stranger's server or file, and may be `javascript:`."""
    return bool(_WEB_LINK.fullmatch(url))


def words_in(text: str) -> list[str]:
    return sorted(set(_WORD.findall(text.casefold())))


def borrowed(trace: Trace, index: int) -> tuple[str, str, str]:
    """An original's text before, in and after the longest stretch that the post took from it."""
    text = trace.originals[index].text
    taken = max((part.strip() for part, source in trace.parts if source == index), key=len, default="")
    # Not a plain search, since cleaning may have taken a link out of the middle.
    start, _, size = SequenceMatcher(None, text, taken, autojunk=False).find_longest_match()
    return text[:start], text[start : start + size], text[start + size :]
