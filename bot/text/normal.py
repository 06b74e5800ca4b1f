"""The normal form in which texts are compared: case and punctuation aside."""

import hashlib
import re
import unicodedata
from functools import cache

from bot.text.scripts import HAN, KANA, THAI, THAI_CLUSTER, UNSPACED

_ASCII_FOLD = bytes(
    ord(char.lower()) if char.isalnum() or char == "_" else ord(" ") for char in map(chr, range(128))
).ljust(256)


def words(text: str) -> list[str]:
    """Case-folded words without apostrophes. A Chinese or Japanese character or Thai cluster is one word."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLD, b"'").decode().split()
    return _word().findall(text.casefold().replace("'", "").replace("’", ""))


def fingerprint(text: str) -> str:
    """The same for two texts that differ only in case and punctuation."""
    normal = " ".join(words(text)) or text
    return hashlib.blake2b(normal.encode(errors="replace"), digest_size=12).hexdigest()


@cache
def _word() -> re.Pattern[str]:
    # `\w` leaves out combining marks, which are the vowels of Indic scripts, Arabic and Hebrew.
    marks = "".join(char for char in map(chr, range(0x300, 0x2000)) if unicodedata.category(char)[0] == "M")
    marks = re.sub(f"[{THAI}]", "", marks)
    return re.compile(rf"(?:[^\W{UNSPACED}]++|[{marks}])++|[{KANA}{HAN}]|{THAI_CLUSTER}")
