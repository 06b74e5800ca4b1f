"""Judges a post's wording against the whole index, which is too slow for more than a shortlist."""

import numpy as np

from bot.chain import codes
from bot.chain.arrays import Array, Rows
from bot.chain.automated import STOCK
from bot.compose.pool import Pool

_FLUENT = 1.0
# For a phrase that a few originals have, and for having any that many do.
_FAMILIAR, _CLICHE = -0.25, -2.5
_FAMILIAR_FROM = 3


def judge_phrasing(pool: Pool, tokens: Rows) -> Array:
    """For posts, each a row of the pool's tokens."""
    return _FLUENT * _fluency(pool, tokens) + _staleness(pool, tokens)


def _fluency(pool: Pool, tokens: Rows) -> Array:
    """The share of its pairs of tokens that the author has used several times."""
    keys = pool.key[tokens.values]
    uses = pool.era.corpus.after(np.stack([keys, np.roll(keys, 1)], axis=1)).counts
    shares: Array = Rows((uses >= _FAMILIAR_FROM) & (tokens.columns() > 0), tokens.bounds).sums()
    return shares / tokens.lengths()


def _staleness(pool: Pool, tokens: Rows) -> Array:
    """Phrases that the author keeps using join easily, and would take over."""
    terms = pool.term[tokens.values]
    phrases = codes.phrases(Rows(terms, tokens.bounds).where(terms != 0))
    uses = pool.era.corpus.saying(phrases.values).counts
    familiar, stock = (Rows(uses >= least, phrases.bounds).sums() for least in (_FAMILIAR_FROM, STOCK))
    staleness: Array = _FAMILIAR * familiar + _CLICHE * (stock > 0)
    return staleness
