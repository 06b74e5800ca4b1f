"""Matches posts against a list of words and phrases."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from bot.text.normal import words
from bot.text.patterns import lazy

# Entries are looked up by this many of their first letters, so a long list costs no more than a short one.
_HEAD = 4
# Invisible characters, skin tones, and the optional vowels and stretching of Arabic.
_IGNORED = lazy("[\xad\u200b-\u200f\u2060\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\u0640\u064b-\u0652]")
_HUMP = lazy(r"(?<=[a-zß-ÿа-я])(?=[A-ZÀ-ÞА-Я0-9])")
_HASHTAG = lazy(r"[#♯](\w++)")


class WordList:
    """Whole words and phrases in any case. An entry that ends in `*` matches every word that starts so."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.entries = tuple(dict.fromkeys(filter(None, map(str.strip, entries))))

    def plus(self, entries: Sequence[str]) -> "WordList":
        return WordList([*self.entries, *entries]) if entries else self

    def matches(self, text: str) -> bool:
        return self._index.matches(text)

    @cached_property
    def _index(self) -> "_Index":
        return _index_of(self.entries)


class _Index:
    def __init__(self, entries: Iterable[str]) -> None:
        self._phrases: defaultdict[str, list[str]] = defaultdict(list)
        self._head_lengths = {_HEAD}
        self._run_together: set[str] = set()
        self._symbols: list[str] = []
        for entry in entries:
            self._add(_plain(entry).casefold())

    def _add(self, entry: str) -> None:
        terms = _terms(entry)
        if not terms or any(unicodedata.category(char) in ("So", "Sm", "Sc") for char in entry):
            if entry:
                self._symbols.append(entry)
            return
        is_stem = entry.endswith("*") and not entry.endswith("**") and not entry.startswith("*")
        self._run_together.add("".join(terms))
        # People type "dont" for "don't".
        for spelling in {tuple(terms), tuple(words(entry) or terms)}:
            head = spelling[0][:_HEAD]
            self._phrases[head].append(f" {' '.join(spelling)}{'' if is_stem else ' '}")
            if is_stem and len(spelling) == 1:
                self._head_lengths.add(len(head))

    def matches(self, text: str) -> bool:
        text = _plain(text)
        if self._has_phrase(text):
            return True
        if self._symbols and any(map(text.casefold().__contains__, self._symbols)):
            return True
        tags = _HASHTAG.findall(text) if "#" in text or "♯" in text else ()
        return any(
            tag.casefold() in self._run_together or self._has_phrase(_HUMP.sub(" ", tag)) for tag in tags
        )

    def _has_phrase(self, text: str) -> bool:
        terms = _terms(text)
        heads = self._phrases.keys() & [term[:length] for length in self._head_lengths for term in terms]
        if not heads:
            return False
        spaced = f" {' '.join(terms)} "
        return any(phrase in spaced for head in heads for phrase in self._phrases[head])


# Lists are read afresh for every post, and seldom change.
_index_of = lru_cache(maxsize=8)(_Index)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _IGNORED.sub("", text)).replace("ё", "е").replace("Ё", "Е")


def _terms(text: str) -> list[str]:
    """Words, also split where "rat's", "l'idiot" and "rat_race" would hide one."""
    return words(text.replace("'", " ").replace("’", " ").replace("_", " "))
