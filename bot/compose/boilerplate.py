"""Notices the automated posts that are mostly a new name, by the bracketed bits that an app adds to each."""

import numpy as np

from bot.chain.arrays import Array, is_among
from bot.chain.automated import STOCK
from bot.compose.pool import Pool


def has_boilerplate(pool: Pool) -> Array:
    """For each member: whether it has a bracketed token that keeps coming, with a word seldom seen bare."""
    opens, closes = is_among(pool.first, "(["), is_among(pool.last, ")]")
    # Emoticons have no word, and a whole word in round brackets is the author's own aside.
    is_label = (opens != closes) | (opens & is_among(pool.last, "]"))
    tokens = np.flatnonzero(is_label & ((pool.term != 0) | is_among(pool.last, "@")))
    uses = pool.era.corpus.after(pool.key[tokens, None]).counts
    repeated = tokens[(uses >= STOCK) & (2 * uses >= pool.holders[tokens])]
    return np.bincount(pool.member[repeated], minlength=len(pool.post)) > 0
