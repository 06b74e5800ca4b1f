"""Tells a finished thought from one that was leading somewhere."""

# ruff: noqa: SIM905 (lists read better as running text)

import re
import unicodedata

from bot.text.patterns import lazy

_STOPS = ".!?…。！？؟।\n"
_EMOTICON_AT_END = lazy(
    r"""
      (?: [:;=][-'^o]?[()DPpO/|3*]++ | <3 | [xX]D | \^\^;*+
        | (?<!\S) (?: [()D]-?[:;] | (?:\S_\S|\W[.-]\W);*+ )    # (: and -_-
        | :\w{2,}+:                                            # a server's own emoji
      )$
    """,
    re.VERBOSE,
)
_LONGEST_EMOTICON = 40

# Structure alone cannot tell "a lovely day LINK" from "read it at LINK". These lists only add to it.
# No sentence ends on these, in any of the languages that they come from.
NEVER_LAST = frozenset(
    "the and or but my your our their than & + und oder aber eine einen einem zum zur vom "
    "et ou mais les une du aux los las и или но".split()
)
_POINTING = NEVER_LAST | frozenset(
    "a an at on in to of for from with by about is are was see try visit read like here this these called "
    "w/ via cc link url e.g. i.e. bei auf unter von mit für zu der die das den dem im hier siehe ist "
    "à de le la un des sur pour avec par dans ici voir en el con para por aquí "
    "в на по с у от тут здесь في على من هنا".split()
)
_POINTING_UNSPACED = ("こちら", "これ", "ここ", "→", "见", "地址", "网址", "链接", "ที่", "ที่นี่")


def ends_sentence(text: str) -> bool:
    """Whether it closes with a stop, a closing quote or bracket, an emoji or an emoticon."""
    last = text[-1:]
    return (
        last in _STOPS + "\"'\ufe0f“«"
        or unicodedata.category(last) in ("Pe", "Pf", "So", "Sk")
        or ends_in_emoticon(text)
    )


def ends_in_emoticon(text: str) -> bool:
    return _EMOTICON_AT_END.search(last_word(text[-_LONGEST_EMOTICON:])) is not None


def last_word(text: str) -> str:
    return "".join(text.rsplit(maxsplit=1)[-1:])


def leads_on(text: str) -> bool:
    """Whether its last word needs what came next, as in "more at" and "details here"."""
    word = last_word(text)
    # In capitals it is more likely a name, such as the time zone ET.
    return (not word.isupper() and word.lower() in _POINTING) or text.endswith(_POINTING_UNSPACED)
