"""Last touches to a written post."""

import re

from bot.text.patterns import lazy

# Looks like "#", but no network takes it for one.
_SHARP = "♯"
# "#1" and "C#" are no tags. Bluesky makes tags of emoji too, but the keycap "#️⃣" is itself an emoji.
_HASH = lazy(r"(?<![A-Za-z0-9#＃])[#＃]++(?=\d*+(?:[^\W\d]|[\u2600-\u27bf\U0001f000-\U0001faff]))")
_CLOSING_TAGS = lazy(r"[^\s#＃]*+(?:[^\S\n]*+[#＃][^\s#＃]++){0,30}+(?<![.!?。！？])[^\S\n]*+(?:\n|$)")
_CASHTAG = lazy(r"(?<![\w$])\$++(?=[A-Za-z][A-Za-z0-9]{0,5}(?![A-Za-z0-9]))")


def defuse_hashtags(text: str) -> str:
    """A tag inside a sentence becomes a plain word. Tags that close a line keep their look."""
    if "$" in text:
        text = _CASHTAG.sub("", text)
    return _HASH.sub(_defuse, text) if "#" in text or "＃" in text else text


def _defuse(found: re.Match[str]) -> str:
    text, start = found.string, found.start()
    starts_word = start == 0 or text[start - 1].isspace() or text[start - 1] in '("“«「（，、。'
    return "" if starts_word and not _CLOSING_TAGS.match(text, found.end()) else _SHARP


def flatten(text: str) -> str:
    """The post on one line."""
    return " ".join(text.split())
