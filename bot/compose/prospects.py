"""Tells, before a word of them is read, which posts of a circle are likely to give a good seam."""

import numpy as np

from bot.chain.arrays import Array, Rows, count_to_reach
from bot.chain.topics import BYTE
from bot.compose.material import Era
from bot.compose.wear import Wear

_COMPARED = 6000
# Each post is compared with this many of its circle, which were written at about the same time.
_BLOCK = 16
# As cosines. Posts that are closer still tend to be one post twice, and their splices copies.
_FARTHEST, _CLOSEST = 0.05, 0.85
# The best originals are a little shorter than the post that is made of them.
_BEST_SHARE, _MISFIT_COST = 0.85, 4.0
# Any higher, and the posts that are left are those that never had a seam.
_TIREDNESS_COST = 3.0
# So that the circles of common words, where every post has partners, leave room for the rest.
_CROWDING = 0.5
_LUCK = 0.3


def most_promising(
    era: Era, circles: Rows, words: int, target: int, wear: Wear, rng: np.random.Generator
) -> Rows:
    """The circles with only their best posts for one of `target` words, `words` in all."""
    sizes = np.maximum(era.corpus.about_posts("size", circles.values), 1).astype(np.float32)
    fit = -_MISFIT_COST * np.log(sizes / (_BEST_SHARE * target)) ** 2
    fit -= _TIREDNESS_COST * wear.tiredness(circles.values + era.first_post)
    if len(fit) > _COMPARED:
        is_fit = fit >= np.partition(fit, -_COMPARED)[-_COMPARED]
        circles, sizes, fit = circles.where(is_fit), sizes[is_fit], fit[is_fit]

    posts, owners = circles.values, circles.owners()
    partners = _partners(era.corpus.directions(posts), owners, np.exp(fit))
    promise = fit + np.log((partners + 1e-9) / sizes) - _CROWDING * np.log(circles.lengths()[owners])
    best = np.argsort(_LUCK * rng.standard_normal(len(posts)) - promise)
    is_kept = np.zeros(len(posts), bool)
    is_kept[best[: count_to_reach(sizes[best], words)]] = True
    return circles.where(is_kept)


def _partners(directions: Array, circles: Array, weights: Array) -> Array:
    """For each post, the weight of the others in its block and circle. The closest in topic count most."""
    vectors, groups = _in_blocks(directions), _in_blocks(circles)
    closeness = (vectors @ vectors.mT / BYTE**2).clip(_FARTHEST, _CLOSEST)
    closeness *= (groups[:, :, None] == groups[:, None]) & ~np.eye(_BLOCK, dtype=bool)
    closeness *= closeness * closeness
    totals: Array = (closeness * closeness) @ _in_blocks(weights)[:, :, None]
    return totals.ravel()[: len(circles)]


def _in_blocks(rows: Array) -> Array:
    padded = np.zeros((len(rows) + -len(rows) % _BLOCK, *rows.shape[1:]), np.float32)
    padded[: len(rows)] = rows
    return padded.reshape(-1, _BLOCK, *rows.shape[1:])
