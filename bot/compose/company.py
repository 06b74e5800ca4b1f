"""Judges whether the parts of a post are about the same thing."""

import numpy as np

from bot.chain.arrays import Array, Rows
from bot.chain.topics import unit
from bot.compose.pool import Pool, Totals
from bot.compose.splices import Splices

_ORIGINALS_RELATED = 3.5
_HALVES_RELATED = 4.5
_PROVEN = 0.15
_RARE_OPENING = -0.7
_WORDS_SEEN = 20


def judge_topics(pool: Pool, splices: Splices) -> Array:
    """How close in topic the halves of each are, and the originals that meet in it."""
    tokens = splices.tokens()
    is_late = tokens.second_halves()
    early, late = _topics(pool, tokens.where(~is_late)), _topics(pool, tokens.where(is_late))
    members, which = np.unique(pool.member[splices.starts.T], return_inverse=True)
    first, middle, last = _topics(pool, pool.tokens.take(members))[which]
    originals = np.minimum(_alike(first, middle), _alike(middle, last))
    return _HALVES_RELATED * _alike(early, late) + _ORIGINALS_RELATED * originals


def judge_rare_words(pool: Pool, splices: Splices) -> Array:
    """Those from one original are known to belong together. Any in the opening promise a subject."""
    rarity = np.clip(np.log(len(pool.era.corpus) / np.maximum(pool.holders, 1)) - 2, 0, 7)
    weight = Totals(pool, rarity * pool.has_content)
    ends = (splices.stops - splices.starts).cumsum(axis=1)
    half = ends[:, -1:] // 2
    middles = np.clip(splices.stops - ends + half, splices.starts, splices.stops)
    early, late = weight.between(splices.starts, middles), weight.between(middles, splices.stops)
    merit: Array = _PROVEN * np.sqrt((early * late).sum(axis=1)) + _RARE_OPENING * (early / half).sum(axis=1)
    return merit


def _topics(pool: Pool, tokens: Rows) -> Array:
    """The direction of each row's content words together."""
    words = tokens.where(pool.has_content[tokens.values])
    table = Rows(pool.term[words.values], words.bounds).padded(_WORDS_SEEN)
    return unit(pool.era.corpus.topics.of(table.T).sum(axis=0, dtype=np.int16).astype(np.float32))


def _alike(one: Array, other: Array) -> Array:
    cosines: Array = np.einsum("ij,ij->i", one, other)
    return cosines
