"""Keeps what the latest searches found, and chooses from it. One search then serves two posts."""

import numpy as np

from bot.chain.arrays import Array, in_range
from bot.compose.aims import Aim
from bot.compose.filters import Filters
from bot.compose.material import candidates_of
from bot.compose.search import Finds
from bot.compose.wear import Wear
from bot.models import Composition

# At three, the posts begin to score lower than with a search for each.
_POSTS_PER_SEARCH = 2
_ROOM = 1500
_FEWEST_CHOICES = 8
# One of the first few nearly always passes the filters, and spelling out the others takes time.
_BATCH_ENDS = (4, 12, 28, 60, 124, 252)


class Shelf:
    def __init__(self, filters: Filters, wear: Wear) -> None:
        self._filters = filters
        self._wear = wear
        self._finds: Finds
        self._is_left = np.zeros(0, bool)
        self._searches = self._posts_due = 0

    def is_low(self, aim: Aim) -> bool:
        """Whether another search is due, or too few finds suit this aim."""
        if self._posts_due <= 0:
            return True
        echoes = self._finds.echoes[self._suitable(aim)]
        return bool(np.count_nonzero(echoes == (aim.echo > 0)) < _FEWEST_CHOICES)

    def add(self, finds: Finds) -> None:
        if self._searches:
            finds = finds + self._finds[np.flatnonzero(self._is_left)[:_ROOM]]
        self._finds, self._is_left = finds, np.ones(len(finds.merit), bool)
        self._searches += 1
        # Until the shelf has filled, there is less to choose from.
        self._posts_due = min(self._searches, _POSTS_PER_SEARCH)

    def take(self, aim: Aim) -> Composition | None:
        """The best find for this aim that passes the filters. Those before it are thrown away."""
        self._posts_due -= 1
        rows = self._suitable(aim)
        finds = self._finds[rows]
        scores = finds.merit + aim.fit(finds.length) + aim.echo * finds.echoes
        scores -= self._wear.of_originals(finds.pieces[:, :, 0])
        scores -= self._wear.of_words(finds.words, finds.shares).sum(axis=1)
        for batch in np.split(rows[np.argsort(-scores)], _BATCH_ENDS):
            candidates = candidates_of(self._finds.pieces[batch])
            for candidate, written in self._filters.passing(candidates):
                self._wear.use(candidate)
                self._is_left[batch[: candidates.index(candidate) + 1]] = False
                return written
            self._is_left[batch] = False
        return None

    def _suitable(self, aim: Aim) -> Array:
        return np.flatnonzero(self._is_left & in_range(self._finds.length, aim.lengths))
