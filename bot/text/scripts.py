"""The writing systems that put no spaces between words. The ranges go inside a character class."""

from bot.text.patterns import lazy

KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
THAI = "\u0e01-\u0e3a\u0e40-\u0e4e"
UNSPACED = KANA + HAN + THAI
WIDE_PUNCTUATION = "、。，．！？：；「」『』（）【】《》〈〉"

# A consonant with the vowels and tone marks around it: the smallest piece that no word boundary splits.
THAI_CLUSTER = f"[\u0e40-\u0e44]?[{THAI}][\u0e30-\u0e3a\u0e45\u0e47-\u0e4e]*+"

_UNSPACED_LETTER = lazy(f"[{UNSPACED}]")


def has_unspaced_script(text: str) -> bool:
    """Whether it holds Chinese, Japanese or Thai, where `words` gives pieces of words."""
    return not text.isascii() and _UNSPACED_LETTER.search(text) is not None
