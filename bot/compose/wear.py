"""What it costs to use an original or a word again soon."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from bot.chain.arrays import Array, Tally, mix
from bot.compose.material import Candidate, Material

_REST_COST = 11.0
# An original is half rested once this share of the others has had a turn, or this many.
_HALF_REST, _LONGEST_HALF_REST = 0.25, 600
# Rested or not, the same two originals give much the same post.
_REJOINING_COST = 8.0
_PAIR_SLOTS = 1_048_573
_PET_WORD_COST, _RAREST_SHARE = 80, 0.02
# A word's share of this many of the latest originals shows whether it is overused.
_LATEST = 200
_WHIM_COST, _WHIM_HALF_LIFE = 3.0, 20


class Wear:
    def __init__(self, material: Material, used: Sequence[int], whim: int = 0) -> None:
        """A `whim` picks half of the originals, which cost a little more in the first few posts."""
        self._whim = whim
        self._material = material
        self._used = used
        self._turn = len(used)

    def tiredness(self, posts: Array) -> Array:
        """From 1 for an original that has just been used, to 0 for one that is rested."""
        turns = self._last_turns[posts]
        half_rest = min(_HALF_REST * len(self._material.posts) + 1, _LONGEST_HALF_REST)
        tired: Array = np.exp2((turns - self._turn) / half_rest) * (turns > 0)
        return tired

    def of_originals(self, posts: Array) -> Array:
        """For rows of a first, a middle and a last original. With one seam, the last two are the same."""
        first, middle, last = posts.T
        tired = self.tiredness(posts.T)
        rejoined = self._joined[_pair(first, middle)] | self._joined[_pair(middle, last)] & (middle != last)
        costs: Array = _REST_COST * (tired[0] + tired[1] + tired[2] * (middle != last))
        costs += _REJOINING_COST * rejoined
        if self._whim:
            picked = (mix(posts[:, ::2].astype(np.uint64) + self._whim) >> 63).sum(axis=1)
            costs += _WHIM_COST * 2 ** ((len(self._used) - self._turn) / _WHIM_HALF_LIFE) * picked
        return costs

    def of_words(self, terms: Array, fair_shares: Array) -> Array:
        """For terms that a greater share of the latest originals hold than should."""
        corpus = self._material.corpus
        places = corpus.places_of(np.array(self._latest, np.int64)).values
        shares = Tally.of([corpus.about_places("term", places)], 16)[terms] * (terms != 0) / _LATEST
        costs: Array = (
            _PET_WORD_COST * np.maximum(shares - fair_shares, 0) ** 2 / (fair_shares + _RAREST_SHARE)
        )
        return costs

    def use(self, candidate: Candidate) -> None:
        for one, other in pairwise(candidate):
            self._joined[_pair(one.post, other.post)] = True
        for span in candidate:
            self._turn += 1
            self._last_turns[span.post] = self._turn
            self._latest.append(span.post)

    @cached_property
    def _history(self) -> tuple[Array, Array]:
        """The turns and the posts of the used originals that are still known, oldest first."""
        corpus = self._material.corpus
        turns, posts = corpus.numbered(self._used)
        rows = np.flatnonzero(~corpus.about_posts("uncut", posts))
        rows = rows[turns[rows].argsort()]
        return turns[rows] + 1, posts[rows]

    @cached_property
    def _latest(self) -> deque[int]:
        return deque(self._history[1][-_LATEST:].tolist(), _LATEST)

    @cached_property
    def _last_turns(self) -> Array:
        last_turns = np.zeros(len(self._material.corpus), np.int32)
        turns, posts = self._history
        np.maximum.at(last_turns, posts, turns.astype(np.int32))
        return last_turns

    @cached_property
    def _joined(self) -> Array:
        """Marks the originals that followed each other, and a few other pairs by chance."""
        joined, posts = np.zeros(_PAIR_SLOTS, bool), self._history[1]
        joined[_pair(posts[:-1], posts[1:])] = True
        return joined


def _pair(one: int | Array, other: int | Array) -> int | Array:
    """The same in either order."""
    return (one * other + 7919 * (one + other)) % _PAIR_SLOTS
