"""The originals of one search, laid out token by token, so that the search need not go back to the index."""

from functools import cached_property

import numpy as np

from bot.chain.arrays import Array, Rows, is_among, running_totals
from bot.compose.copies import LONGEST_RUN, LONGEST_UNSPACED_RUN
from bot.compose.material import Era


class Pool:
    """A member is one post in one circle. Each is followed by the empty token that ends it."""

    def __init__(self, era: Era, circles: Rows, *, with_subject: int = 0) -> None:
        """The first `with_subject` circles each share a subject."""
        self.era = era
        corpus = era.corpus
        places = corpus.places_of(circles.values)
        lengths = places.lengths()

        # Per member.
        self.post, self.circle = circles.values, circles.owners().astype(np.int64)
        self.has_subject = self.circle < with_subject
        self.start, self.end = places.bounds[:-1], places.bounds[1:] - 1
        is_unspaced = corpus.about_posts("unspaced", self.post)
        self.longest_run = np.where(is_unspaced, LONGEST_UNSPACED_RUN, LONGEST_RUN)
        self.tokens = Rows(np.arange(len(places.values)), places.bounds)

        # Per token.
        self.member = np.arange(len(lengths)).repeat(lengths)
        self.key, self.term, self.first, self.last, self.closes = corpus.facts(
            ("key", "term", "first", "last", "closes"), places.values
        )
        self.holders = corpus.popularity(self.term)
        self.has_content = era.has_content(self.holders)
        # How many words of its post come before it, and how many from it on.
        distances = corpus.distances(places.values)
        self.before = distances - distances[self.start].repeat(lengths)
        self.after = distances[self.end].repeat(lengths) - distances

    @cached_property
    def directions(self) -> Array:
        return self.era.corpus.directions(self.post)

    @cached_property
    def fair_share(self) -> Array:
        """For each token, the share of posts that should hold its word: that of the era's originals."""
        # A hashtag gets none. The posts of its series join so well that they would take over.
        shares: Array = self.holders / len(self.era.corpus) * ~is_among(self.first, "#＃")
        return shares


class Totals:
    """Sums of one value per token, over any stretches of a pool."""

    def __init__(self, pool: Pool, values: Array) -> None:
        self._pool = pool
        self._running = running_totals(values)

    def between(self, starts: Array, stops: Array) -> Array:
        totals: Array = self._running[stops] - self._running[starts]
        return totals

    def before(self, tokens: Array) -> Array:
        """From the start of each token's post."""
        return self.between(self._pool.start[self._pool.member[tokens]], tokens)

    def after(self, tokens: Array) -> Array:
        """From each token to the end of its post."""
        return self.between(tokens, self._pool.end[self._pool.member[tokens]])
