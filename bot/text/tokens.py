"""Text to tokens and back. A token is a word with its punctuation, a line break, or a hole."""

from collections.abc import Iterable

from bot.text.patterns import lazy
from bot.text.scripts import has_unspaced_script
from bot.text.segments import segment

# Stands where something was taken out. No written post may contain one or stop just before one.
HOLE = "\ufffc"
LINE_BREAK = "\n"
# Starts a token that follows the one before it with no space, as in Japanese.
GLUE = "\u2060"

_LINE_BREAKS = lazy(r"\n\s*+")


def tokenise(text: str) -> list[str]:
    if "\n" not in text:
        return _tokenise_line(text, text)
    text = text.strip()
    first, *lines = _LINE_BREAKS.split(text)
    tokens = _tokenise_line(first, text)
    for gap, line in zip(_LINE_BREAKS.findall(text), lines, strict=True):
        tokens.append(LINE_BREAK * min(gap.count("\n"), 2))
        tokens += _tokenise_line(line, text)
    return tokens


def _tokenise_line(line: str, post: str) -> list[str]:
    runs = line.split()
    if not has_unspaced_script(line):
        return runs
    tokens = []
    for run in runs:
        first, *rest = segment(run, post) if has_unspaced_script(run) else [run]
        tokens += [first, *(GLUE + piece for piece in rest)]
    return tokens


def join(tokens: Iterable[str]) -> str:
    """The text that these tokens spell."""
    text = " ".join(tokens).replace(" " + GLUE, "").removeprefix(GLUE)
    return text.replace(" \n", "\n").replace("\n ", "\n")


def key(token: str) -> str:
    """The form in which a token serves as the chain's context."""
    return token.removeprefix(GLUE).casefold().replace("’", "'").replace("\n\n", "\n")
