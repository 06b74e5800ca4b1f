"""Judges whether the halves of a post belong together, by the company that their words keep."""

import numpy as np

from bot.chain import codes
from bot.chain.arrays import Array, Rows, mix, spread
from bot.chain.automated import STOCK
from bot.compose.pool import Pool, Totals
from bot.compose.splices import Splices

_ACROSS_HALVES = 1.3
_ACROSS_SEAMS = 0.3
_UNPROVEN = -0.85
_STRANGERS = -0.6
# For a phrase that a few originals have, and for having any that many do.
_FAMILIAR, _CLICHE = -0.25, -2.5
_FAMILIAR_FROM = 3
# For the rough estimate.
_PROVEN_WEIGHT, _UNPROVEN_WEIGHT = 0.25, -0.2

# Nearer words keep company for grammar's sake, whatever the subject.
_DISTANCE = 3
# How many of a word's posts are looked at. More predict no better.
_SAMPLE = 16
_SMOOTHING = 0.2
# A word is more likely in a long post, where it meets more others.
_CHANCE = 1.3


def estimate_company(pool: Pool, splices: Splices) -> Array:
    """Cheap enough for every splice: words from one original are known to belong together, others are not."""
    rarity = np.clip(np.log(len(pool.era.corpus) / np.maximum(pool.holders, 1)) - 2, 0, 5)
    weight = Totals(pool, rarity * pool.has_content)
    ends = (splices.stops - splices.starts).cumsum(axis=1)
    middles = np.clip(splices.stops - ends + ends[:, -1:] // 2, splices.starts, splices.stops)
    early, late = weight.between(splices.starts, middles), weight.between(middles, splices.stops)
    proven = (early * late).sum(axis=1)
    unproven = np.abs(early.sum(axis=1) * late.sum(axis=1) - proven)
    estimate: Array = _PROVEN_WEIGHT * np.sqrt(proven) + _UNPROVEN_WEIGHT * np.sqrt(unproven)
    return estimate


class Wording:
    """Some posts, each given as stretches of the pool's tokens, and all pairs of their content words."""

    def __init__(self, pool: Pool, starts: Array, stops: Array) -> None:
        self._pool = pool
        sizes = stops - starts
        self._tokens = tokens = Rows.of_lengths(spread(starts.ravel(), sizes.ravel()), sizes.sum(axis=1))
        owners = tokens.owners()
        is_late = tokens.columns() >= (tokens.lengths() // 2)[owners]

        content = np.flatnonzero(pool.has_content[tokens.values])
        following = np.arange(1, len(content) + 1)
        counts = owners[content].searchsorted(owners[content], "right") - following
        earlier, later = content.repeat(counts), content[spread(following, counts)]
        self._owner, self._is_far = owners[earlier], later - earlier >= _DISTANCE
        self._crosses_middle = is_late[earlier] != is_late[later]
        self._earlier, self._later = tokens.values[earlier], tokens.values[later]
        self._crosses_seam = pool.member[self._earlier] != pool.member[self._later]
        self._is_echo = pool.term[self._earlier] == pool.term[self._later]

    def echoes(self) -> Array:
        """Whether a word of each post's first half comes again in its second."""
        return np.bincount(self._owner, self._is_echo & self._crosses_middle, len(self._tokens)) > 0

    def merit(self, rng: np.random.Generator) -> Array:
        pairs = np.flatnonzero(self._is_far & ~self._is_echo & (self._crosses_middle | self._crosses_seam))
        crosses_middle, crosses_seam = self._crosses_middle[pairs], self._crosses_seam[pairs]
        met, expected = _meetings(self._pool, self._earlier[pairs], self._later[pairs], rng)
        company = np.maximum(np.log((met + _SMOOTHING) / (expected + _SMOOTHING)), 0)

        def total(values: Array) -> Array:
            return np.sqrt(np.bincount(self._owner[pairs], values, len(self._tokens)))

        merit: Array = (
            _ACROSS_HALVES * total(company * crosses_middle)
            + _ACROSS_SEAMS * total(company * crosses_seam)
            + _UNPROVEN * total(crosses_middle & crosses_seam)
            + _STRANGERS * total(met == 0)
            + self._staleness()
        )
        return merit

    def _staleness(self) -> Array:
        """Phrases that the author keeps using join easily, and would take over."""
        terms = self._pool.term[self._tokens.values]
        phrases = codes.phrases(Rows(terms, self._tokens.bounds).where(terms != 0))
        uses = self._pool.era.corpus.saying(phrases.values).counts
        familiar, stock = (Rows(uses >= least, phrases.bounds).sums() for least in (_FAMILIAR_FROM, STOCK))
        staleness: Array = _FAMILIAR * familiar + _CLICHE * (stock > 0)
        return staleness


def _meetings(pool: Pool, one: Array, other: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """For pairs of tokens: about how many posts hold both words, and how many would by chance."""
    corpus = pool.era.corpus
    expected = _CHANCE * pool.holders[one] * pool.holders[other] / len(corpus)
    is_rarer = pool.holders[one] <= pool.holders[other]
    rarer, commoner = pool.term[np.where(is_rarer, one, other)], pool.term[np.where(is_rarer, other, one)]
    # The original that both come from is a sure meeting, which a sample would often miss.
    home = np.where(pool.member[one] == pool.member[other], pool.post[pool.member[one]], -1)

    # In the order of the commoner word, whose entries in the index are then near each other.
    pair_codes = commoner >> 32 << 32 | mix(rarer + home.view(np.uint64)) >> 32
    _, once, inverse = np.unique(pair_codes, return_index=True, return_inverse=True)
    commoner, home = commoner[once], home[once]
    hits = corpus.holding(rarer[once])
    found, posts = hits.sample(np.arange(len(once)), _SAMPLE, rng)
    seen = np.bincount(found, corpus.hold(posts, commoner[found]) & (posts != home[found]), len(once))
    return (seen * np.maximum(hits.counts / _SAMPLE, 1) + (home >= 0))[inverse], expected
