"""Splits running text, such as a hard-wrapped book, into sentences."""

# ruff: noqa: SIM905 (lists read better as running text)

import re
from collections.abc import Iterator

from bot.text.balance import is_balanced
from bot.text.endings import last_word
from bot.text.patterns import lazy
from bot.text.scripts import UNSPACED, WIDE_PUNCTUATION

_PARAGRAPH_BREAK = lazy(r"\n\s*\n")
_UNSPACED_WRAP = lazy(f"(?<=[{UNSPACED}{WIDE_PUNCTUATION}])\n(?=[{UNSPACED}{WIDE_PUNCTUATION}])")
_STOP = lazy(r"(?<![.!?…؟।])[.!?…؟।]++(?: [»›](?= |$)|[\"”“’'»«)\]_*])*+(?= )|[。！？]++[」』”’）]*+")
_ABBREVIATIONS = frozenset(
    "mr mrs ms messrs dr prof st mt sr jr rev hon capt col gen lt sgt vs cf fig vol ch pp approx "
    "mme mlle mm hr fr nr bzw ca vgl ggf evtl sog sra ул им гг см стр".split()
)
_INITIALS = lazy(r"(?:[^\W\d_]\.)*[^\W\d_]")
# An unclosed quote must not swallow the rest of its paragraph.
_LONGEST_QUOTATION = 280


def sentences(prose: str) -> Iterator[str]:
    """Each sentence on one line. A short quotation of several sentences stays whole."""
    for paragraph in _PARAGRAPH_BREAK.split(prose):
        lines = "\n".join(line.strip() for line in paragraph.splitlines())
        yield from _keep_quotations_whole(list(_split(" ".join(_UNSPACED_WRAP.sub("", lines).split()))))


def closes_sentence(token: str) -> bool:
    """Whether a word with its punctuation can be the last of a sentence. An ellipsis leads on."""
    stop = _STOP.search(token + " ")
    return bool(stop and stop.end() == len(token) and not token.endswith(("..", "…")) and _ends_here(stop))


def _split(paragraph: str) -> Iterator[str]:
    """Pieces that add up to the paragraph."""
    start = 0
    for stop in _STOP.finditer(paragraph):
        if _ends_here(stop):
            yield paragraph[start : stop.end()]
            start = stop.end()
    if start < len(paragraph):
        yield paragraph[start:]


def _ends_here(stop: re.Match[str]) -> bool:
    following = stop.string[stop.end() : stop.end() + 2].lstrip()[:1]
    if following.islower() or (following in ("と", "っ") and stop[0][-1] in "」』"):
        return False
    if stop[0] != ".":
        return True
    word = last_word(stop.string[max(stop.start() - 20, 0) : stop.start()]).lstrip("\"“‘'([")
    is_ordinal = word.isdigit() and len(word) <= 2
    is_initial = word != "I" and _INITIALS.fullmatch(word) is not None
    is_numbered = word.lower() == "no" and following.isdigit()
    return not (is_ordinal or is_initial or is_numbered or word.lower() in _ABBREVIATIONS)


def _keep_quotations_whole(pieces: list[str]) -> Iterator[str]:
    start = 0
    while start < len(pieces):
        end = _end_of_quotation(pieces, start)
        yield "".join(pieces[start:end]).strip()
        start = end


def _end_of_quotation(pieces: list[str], start: int) -> int:
    text = ""
    for end in range(start, len(pieces)):
        text += pieces[end]
        if len(text) > _LONGEST_QUOTATION:
            break
        if is_balanced(text):
            return end + 1
    return start + 1
