"""Judges how well two originals join where they share some words."""

import numpy as np

from bot.chain.arrays import Array
from bot.chain.batch import BOUNDARY
from bot.chain.corpus import Corpus

LENGTH_COST = 2.0
REST_COST = 3.0
_RARE = 200


def overlaps(corpus: Corpus, ours: Array, theirs: Array) -> Array:
    """How many tokens before each two places are the same."""
    lengths = np.zeros(len(ours), np.int64)
    going = np.arange(len(ours))
    for back in range(1, 13):
        keys = [
            corpus.about_places("key", (side[going] - back) % corpus.first_places[-1])
            for side in (ours, theirs)
        ]
        going = going[(keys[0] == keys[1]) & (keys[0] != BOUNDARY)]
        if not len(going):
            break
        lengths[going] = back
    return lengths


def promise(corpus: Corpus, ours: Array, rows: Array, theirs: Array, overlap: Array, uses: Array) -> Array:
    rough: Array = np.minimum(overlap, 4) - 0.2 * np.log(uses)
    return rough


def quality(corpus: Corpus, left: Array, right: Array, overlap: Array, uses: Array) -> Array:
    rough: Array = np.minimum(overlap, 4) - 0.2 * np.log(uses)
    return rough
