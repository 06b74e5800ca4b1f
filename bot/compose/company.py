"""Judges whether the parts of a post are about the same thing."""

import numpy as np

from bot.chain.arrays import Array, Rows
from bot.chain.topics import cosines
from bot.compose.material import Era
from bot.compose.pool import Pool, Totals
from bot.compose.splices import Splices

_ORIGINALS_RELATED = 3.5
_HALVES_RELATED = 4.5
_PROVEN = 0.15
_RARE_OPENING = -0.7


def judge_originals(pool: Pool, splices: Splices) -> Array:
    """How close in topic the originals are that meet in each."""
    first, middle, last = pool.directions.take(pool.member[splices.starts.T], axis=0)
    merit: Array = _ORIGINALS_RELATED * np.minimum(cosines(first, middle), cosines(middle, last))
    return merit


def judge_halves(era: Era, terms: Rows) -> Array:
    """How close in topic the two halves of each row are."""
    halves = np.append(np.column_stack([terms.bounds[:-1], terms.middles()]), terms.bounds[-1])
    directions = era.corpus.topics.of(Rows(terms.values, halves))
    return _HALVES_RELATED * cosines(directions[::2], directions[1::2])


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
