"""Reads the built-in word lists and the owner's."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bot.errors import UsageError
from bot.text.encoding import decode
from bot.text.patterns import lazy
from bot.text.wordlist import WordList

_BUILT_IN = Path(__file__).parent
_SEPARATOR = lazy(r"[,;\t，、；،]")
_COMMENT = lazy(r"(?:^|\s)#++(?:\s.*|$)")
_QUOTES = " \xa0\u3000\"'“”„‘’«»「」"


def load_blocklist(path: Path | None) -> WordList:
    """What the bot never says: the built-in slurs, and the owner's file as it is now."""
    slurs = _built_in("slurs.txt")
    return slurs.plus([*_entries(_read(path, "MYNAH_BLOCKLIST"))]) if path else slurs


def load_sensitive(path: Path | None) -> WordList:
    """The subjects that the bot does not remix: the owner's file as it is now, or else the built-in list."""
    return WordList(_entries(_read(path, "MYNAH_SENSITIVE"))) if path else _built_in("sensitive.txt")


def built_in_sensitive() -> str:
    """The built-in list as a file that the owner can copy and change."""
    return (_BUILT_IN / "sensitive.txt").read_text(encoding="utf-8")


@cache
def _built_in(name: str) -> WordList:
    return WordList(_entries((_BUILT_IN / name).read_text(encoding="utf-8")))


def _read(path: Path, setting: str) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(
            f"Cannot read {path}, the word list that {setting} names: {error.strerror}. "
            f"Put a readable file there, or correct or remove {setting}."
        ) from error
    except ValueError as error:
        raise UsageError(
            f"Cannot read {path}, the word list that {setting} names: {error}. "
            "Save it as plain UTF-8 text with one word or phrase a line."
        ) from error


def _entries(text: str) -> Iterator[str]:
    for line in map(str.strip, text.splitlines()):
        # "#turnip" is a hashtag to ban; "#my own list" is a comment.
        if line.startswith("#") and not all(part.startswith("#") for part in _COMMENT.sub("", line).split()):
            continue
        for entry in _SEPARATOR.split(_COMMENT.sub("", line)):
            yield " ".join(entry.strip(_QUOTES).split())
