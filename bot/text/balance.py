"""Checks that quotes and brackets pair up."""

# ruff: noqa: SIM905 (lists read better as running text)

from bot.text.patterns import lazy

# German closes „ with “ and opens with », so some marks do both jobs.
_CLOSER = {
    pair[0]: pair[1]
    for pair in "() [] {} （） ［］ ｛｝ 「」 ｢｣ 『』 【】 〈〉 《》 〔〕 “” „“ «» »« ‹› ›‹".split()
} | {'"': '"'}
_MARKS = "".join(f"\\{mark}" for mark in sorted({*_CLOSER, *_CLOSER.values()}))
_MARK = lazy(f"[{_MARKS}]")
_ANY_QUOTE_OR_BRACKET = lazy(f"[{_MARKS}'‘’]")

# With "1)" of a numbered list, which also stands alone.
_EMOTICON = lazy(r"[:;=][-o^']?[()]++|(?<!\S)(?:[()]-?[:;](?!\S)|[xB]-?\)|\d\))")
# The end of one quotation and the start of another, as a seam can leave them: `said" and "then`.
_BACKWARD_QUOTES = lazy(r'[^"]*+(?<=[\w.,!?])"(?!\w)')

_ELISION = r"(?i:\d\d|(?:em|til|till|cause|cos|tis|twas|bout|n|ne|nen|nem|ner|s|t)\b)"
_SINGLE_OPENER = lazy(rf"(?<![^\s(\[\"“])['‘‚](?!{_ELISION})(?=[\w#])")
_SINGLE_CLOSER = lazy(r"(?<=\S)['’‘](?!\w)")
# After a letter it may be an apostrophe, as in "the bakers' van" and "nothin'".
_SURE_SINGLE_CLOSER = lazy(r"(?<=\w)(?:[.,!?]|(?<![szxnoSN\d]))['’](?![\w'])")


def is_balanced(text: str) -> bool:
    if not _ANY_QUOTE_OR_BRACKET.search(text):
        return True
    if not _single_quotes_pair(text):
        return False
    if not _MARK.search(text):
        return True
    if '"' in text and _BACKWARD_QUOTES.match(text):
        return False
    # A smiley may also close an aside (like this :)
    return _nests(_EMOTICON.sub(" ", text)) or _nests(text)


def _nests(text: str) -> bool:
    awaited: list[str] = []
    for mark in _MARK.findall(text):
        if awaited and mark == awaited[-1]:
            awaited.pop()
        elif mark in _CLOSER:
            awaited.append(_CLOSER[mark])
        else:
            return False
    return not awaited


def _single_quotes_pair(text: str) -> bool:
    if "' " not in text and " '" not in text and text.isascii() and "'" not in (text[0], text[-1]):
        return True
    outside, *quotations = _SINGLE_OPENER.split(text)
    return not _SURE_SINGLE_CLOSER.search(outside) and all(map(_SINGLE_CLOSER.search, quotations))
