"""The filters that need nothing but the written post itself."""

from bot.text.addresses import has_address
from bot.text.balance import is_balanced
from bot.text.endings import NEVER_LAST, ends_in_emoticon, last_word
from bot.text.patterns import lazy
from bot.text.tokens import HOLE

_CREDITS = frozenset({"via", "/via", "cc", "cc:", "/cc", "h/t", "HT", "MT", "QT"})
_STRAY_MARKER = lazy(r"\bRT\b|(?<!\S)(?:/via|/cc|h/t)\b")
_CONTINUES = tuple(",:;，、：；،؛-–—→@")
_BAD_STARTS = (",", "，", "、", "。", "'s ", "’s ", ": ", "; ", ". ", "! ", "? ")


def flaw(text: str) -> str:
    """The first filter that a written post fails ("address", "unbalanced", "loose_end"), or ""."""
    if has_address(text):
        return "address"
    if not is_balanced(text):
        return "unbalanced"
    if _has_loose_end(text.strip()):
        return "loose_end"
    return ""


def _has_loose_end(text: str) -> bool:
    if not text or HOLE in text or text.startswith(_BAD_STARTS):
        return True
    last = last_word(text)
    if last.endswith(_CONTINUES) and not ends_in_emoticon(last):
        return True
    if last in NEVER_LAST or last in _CREDITS or text.partition(" ")[0] in _CREDITS:
        return True
    return ("RT" in text or "/" in text) and _STRAY_MARKER.search(text) is not None
