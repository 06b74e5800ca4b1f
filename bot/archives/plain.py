"""Plain text: a post on each line, or running prose."""

from collections.abc import Iterable, Iterator
from hashlib import blake2s
from itertools import pairwise
from unicodedata import normalize

from bot.archives import limits
from bot.models import Post
from bot.text import sentences

_PROSE_BATCH_CHARACTERS = 100_000


def text_id(text: str) -> str:
    """For a post with no id of its own. Stored, so it must never change."""
    return "text:" + blake2s(normalize("NFC", text).encode()).hexdigest()[:24]


def posts_from_lines(lines: Iterable[str]) -> Iterator[Post]:
    for text in filter(None, map(str.strip, lines)):
        yield Post(text_id(text), text, "", "", "public", text.startswith("RT @"), text[0] == "@")


def posts_from_prose(lines: Iterable[str]) -> Iterator[Post]:
    for passage in _passages(lines):
        yield from posts_from_lines(sentences(passage))


def is_wrapped_prose(sample: str) -> bool:
    """Paragraphs whose lines all break near one margin, as in a book from Project Gutenberg."""
    lines = sample.split("\n")
    inner = sorted(len(line) for line, following in pairwise(lines) if line and following)
    paragraphs = sum(1 for line, following in pairwise(lines) if line.endswith(".") and not following)
    if paragraphs < 5 or len(inner) < 20:
        return False
    short, margin = inner[len(inner) // 3], inner[len(inner) * 95 // 100]
    return 55 <= margin <= 100 and margin - short <= 12


def _passages(lines: Iterable[str]) -> Iterator[str]:
    """Cuts between paragraphs where it can, so that no sentence is split."""
    passage: list[str] = []
    size = 0
    for line in lines:
        passage.append(line)
        size += len(line)
        if size > (_PROSE_BATCH_CHARACTERS if line.isspace() else limits.MB):
            yield "".join(passage)
            passage, size = [], 0
    yield "".join(passage)
