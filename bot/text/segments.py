"""Cuts Chinese, Japanese and Thai into word-like pieces, with BudouX's small models."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise

from bot.text.patterns import lazy
from bot.text.scripts import KANA, THAI, THAI_CLUSTER, UNSPACED, WIDE_PUNCTUATION

Parser = Callable[[str], list[str]]

_KANA = lazy(f"[{KANA}]")
_THAI = lazy(f"[{THAI}]")
_OPENERS = "「『（【《〈“‘(\\[#＃"
_GAP = lazy(
    f"(?<=[{UNSPACED}])(?=[\\w{_OPENERS}])"
    f"|(?<=[{WIDE_PUNCTUATION}])(?<![{_OPENERS}])(?=[\\w{_OPENERS}])"
    f"|(?<![{_OPENERS}])(?=[{UNSPACED}])"
)
_INSIDE_THAI_CLUSTER = lazy(THAI_CLUSTER)


def segment(run: str, post: str) -> list[str]:
    """Pieces of a run without spaces. They are cut only where `words` sees a boundary too."""
    language = "th" if _THAI.search(run) else "ja" if _KANA.search(post) else "zh"
    proposed = set(accumulate(map(len, _parser(language)(run))))
    cuts = [cut for cut in _gaps(run) if cut in proposed or run[cut - 1] in WIDE_PUNCTUATION]
    return [run[start:end] for start, end in pairwise([0, *cuts, len(run)])]


def _gaps(run: str) -> Iterator[int]:
    inside = {
        i for found in _INSIDE_THAI_CLUSTER.finditer(run) for i in range(found.start() + 1, found.end())
    }
    return (gap.start() for gap in _GAP.finditer(run, 1) if gap.start() not in inside)


@cache
def _parser(language: str) -> Parser:
    import budoux

    load = {
        "ja": budoux.load_default_japanese_parser,
        "zh": budoux.load_default_simplified_chinese_parser,
        "th": budoux.load_default_thai_parser,
    }[language]
    parse: Parser = load().parse
    return parse
