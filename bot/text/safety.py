"""Makes a stranger's text safe to store and to print."""

import re
import unicodedata

from bot.text.patterns import lazy

_LINE_END = lazy(r"\r\n?|[\v\f\x85\u2028\u2029]")
_UNSAFE = lazy(
    r"""
      (?:\x1b\[|\x9b) [0-?]*+ [ -/]*+ [@-~]                                 # colours, cursor moves
    | (?:\x1b[\]PX^_]|\x9d) [^\x07\x1b\x9c\x9d\n]*+ (?:\x07|\x1b\\|\x9c)    # titles, links, clipboard
    | \x1b [ -/]*+ [0-~]                                                    # short escapes
    | [\x00-\x08\x0e-\x1f\x7f-\x9f]                                         # controls
    | [\u202a-\u202e\u2066-\u2069]                                          # bidi overrides
    | [\ud800-\udfff\ufeff\ufffe\uffff]                                     # not characters
    """,
    re.VERBOSE,
)


def sanitise(text: str) -> str:
    """Trimmed NFC text with LF line ends and nothing that a terminal would act on."""
    if not text.isprintable():
        text = _UNSAFE.sub("", _LINE_END.sub("\n", text)).replace("\t", " ")
    return unicodedata.normalize("NFC", text).strip()
