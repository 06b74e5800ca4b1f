"""Mends a post whose addresses have been marked: tidies where that is safe, else leaves a hole."""

import re

from bot.text.addresses import LINK, NAME
from bot.text.endings import ends_sentence, leads_on
from bot.text.patterns import lazy
from bot.text.scripts import UNSPACED, WIDE_PUNCTUATION
from bot.text.tokens import HOLE

_MARK = f"[{NAME}{LINK}]"
_SEPARATORS = " \n:：-–—|~>→=,;、，/"

_QUOTATION = lazy(
    rf"""
      (?<![A-Za-z]) (?:RT|MT|QT|Rt|rt|PRT|♺|♻\ufe0f?) :?\ ?{NAME} .*     # runs to the end of the post
    | ["“] {NAME}: [^"”]*+ ["”]?
    """,
    re.VERBOSE | re.DOTALL,
)
# The hints start at a mark, which is far quicker to find than the words before it.
_QUOTATION_HINT = lazy(rf"{NAME}(?:(?<=[Tt:♺♻\ufe0f\"“].)|(?<=[Tt:♺♻\ufe0f] .))")
_CREDIT_HINT = lazy(rf"{NAME}(?:(?<=[aActTyxC:.].)|(?<=(?i:ia|ía|cc|/t|ht|by|hx|.:|.\.) .))")
_CREDIT = lazy(
    rf"(?:(?<!\S)/?(?:v[ií]a|cc|h/?t)|/(?:via|by|cc|thx|ht))[:.]? ?{NAME}(?:(?:,? |,| & | and ){NAME})*+",
    re.IGNORECASE,
)
_ASIDE = lazy(rf" ?[(\[（<][^()\[\]（）<>{NAME}{LINK}]{{0,30}}+{_MARK}[^()\[\]（）<>]{{0,30}}+[)\]）>]")
_SENTENCE_START = lazy(
    r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?…][\"”’')]? ++(?![a-z\d])|[。！？\n]"  # not "Dr. Who" or "Aug. 9"
)
_AFTER_LINES_LAST_LINK = lazy(rf"(?<={LINK})(?= *+\n)")
_RUN_OF_LINKS = lazy(rf"{LINK}(?:[\s.,]*+{LINK})*+")
# A mark takes with it whatever clings to it ("'s", a comma), but not the Japanese on either side.
_CLINGING = rf"[^\s{UNSPACED}{WIDE_PUNCTUATION}]"
_MARKED_WORD = lazy(rf"(?<!{_CLINGING})[^\s{UNSPACED}{WIDE_PUNCTUATION}{NAME}{LINK}]*+{_MARK}{_CLINGING}*+")
_HOLES = lazy(rf"{HOLE}(?:\s*+{HOLE})++")
# "Watch live:" only announces its link. A longer sentence says something by itself.
_LONGEST_LEAD_IN = 30


def split_quotation(text: str) -> tuple[str, str]:
    """The author's own words, and someone else's that they pasted in as "RT @name: ..."."""
    found = _QUOTATION.search(text) if _QUOTATION_HINT.search(text) else None
    if not found:
        return text, ""
    before, after = text[: found.start()], text[found.end() :]
    if not (before + after).strip(_SEPARATORS + NAME + LINK):
        return "", found[0]
    return f"{before}{LINK}{after}", found[0]


def mend(text: str) -> str:
    if _CREDIT_HINT.search(text):
        text = _CREDIT.sub(LINK, text)
    if ")" in text or "]" in text or "）" in text or ">" in text:
        text = _ASIDE.sub("", text)
    if "\n" in text:
        # Mastodon starts a quote post with this line, for apps that cannot show the quote.
        text = "".join(map(_mend_end, _AFTER_LINES_LAST_LINK.split(text.removeprefix(f"RE: {LINK}"))))
    else:
        text = _mend_end(text)
    if LINK in text:
        text = _RUN_OF_LINKS.sub(_drop_between_sentences, text)
    if NAME in text or LINK in text:
        text = _HOLES.sub(HOLE, _MARKED_WORD.sub(f" {HOLE} ", text))
    return text if text.strip(HOLE + _SEPARATORS + ".") else ""


def _mend_end(text: str) -> str:
    """Takes away the addresses that follow the last word. Hashtags among them stay."""
    body, tags, marks = _split_end(text)
    if not marks:
        return text
    kept = body
    if not ends_sentence(body):
        kept = body.rstrip(_SEPARATORS)
        if body.endswith((":", "：")):
            kept = _close_lead_in(kept)
        elif marks[0] == NAME or leads_on(kept):
            kept = f"{body} {HOLE}"
    return " ".join([kept, *tags])


def _split_end(text: str) -> tuple[str, list[str], str]:
    """The text before its closing run of addresses and hashtags, then that run's hashtags and marks."""
    tags: list[str] = []
    marks = ""
    parts = text.replace("\u3000", " ").replace(LINK, f" {LINK}").split(" ")
    body, kept_tags = len(parts), 0
    for index in reversed(range(len(parts))):
        part = parts[index].strip(_SEPARATORS + ".")
        if part.startswith("#") and NAME not in part:
            tags.append(parts[index])
        elif part in (NAME, LINK):
            marks, body, kept_tags = part + marks, index, len(tags)
        elif part:
            break
    return " ".join(parts[:body]).replace(f" {LINK}", LINK).rstrip(), tags[:kept_tags][::-1], marks


def _close_lead_in(text: str) -> str:
    """Ends a post whose last sentence led to a link with a colon."""
    start = max((found.end() for found in _SENTENCE_START.finditer(text)), default=0)
    if start and len(text[start:].encode()) <= _LONGEST_LEAD_IN:
        return text[:start].rstrip()
    if leads_on(text) or len(text[start:].encode()) <= _LONGEST_LEAD_IN:
        return f"{text} {HOLE}"
    return text + "." if text[-1].isascii() and text[-1].isalnum() else text


def _drop_between_sentences(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 20, 0) : found.start()].rstrip(" ")
    after = found.string[found.end() : found.end() + 20].lstrip(" ")[:1]
    starts_anew = after == "\n" or (after.isalpha() and not after.islower())
    return "" if starts_anew and (not before or ends_sentence(before)) else found[0]
