"""What the caller tells the composer: what may be said, and what has been said already."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.text import WordList


@dataclass(frozen=True)
class Rules:
    blocklist: WordList
    # Originals that match are never remixed.
    sensitive: WordList
    fits: Callable[[str], bool]
    hashtags: bool = False
    # Unlisted originals supply no word.
    public_only: bool = False
    avoid_sources: frozenset[int] = frozenset()
    avoid_originals: frozenset[int] = frozenset()


def _never(_: str) -> bool:
    return False


@dataclass(frozen=True)
class History:
    # Takes a text's fingerprint. It may be slow: it is asked last.
    is_repeat: Callable[[str], bool] = _never
    # The numbers of the originals behind earlier posts, oldest first.
    used: Sequence[int] = ()
    # A preview leaves no history, so it would show the same best posts every time.
    is_preview: bool = False
