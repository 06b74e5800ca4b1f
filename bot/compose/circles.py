"""Chooses the originals for one search, in circles. Only posts of the same circle are joined."""

import numpy as np

from bot.chain.arrays import Array, Rows, count_to_reach, distinct
from bot.compose.material import Era

_CIRCLE_SIZE = 128
# A word that fewer posts hold seldom gives a seam.
_WELL_KNOWN = 6
# A common context has thousands of uses, and says the least about whether two posts belong together.
_USES_TRIED = 6


def by_subject(era: Era, seeds: Array, size: int, rng: np.random.Generator) -> Rows:
    """For one telling word of each seed, some of the posts that hold it, up to `size` in all."""
    places = era.corpus.places_of(seeds)
    terms = era.corpus.about_places("term", places.values)
    holders = era.corpus.popularity(terms)
    luck = (1 + rng.random(len(terms)) + (holders >= _WELL_KNOWN)) * era.is_telling(holders)
    is_chosen = luck == np.maximum.reduceat(luck, places.bounds[:-1]).repeat(places.lengths())
    subjects = rng.permutation(distinct(terms[is_chosen & (luck > 0)]))
    hits = era.corpus.holding(subjects)
    wanted = np.flatnonzero(np.minimum(hits.counts, _CIRCLE_SIZE).cumsum() <= size)
    circles, posts = hits.sample(wanted, _CIRCLE_SIZE, rng)
    return Rows.grouped(posts, circles, len(wanted)).where(era.allowed[posts])


def by_context(era: Era, seeds: Array, order: int, rng: np.random.Generator) -> Rows:
    """Each seed, with some of the posts that have one of its contexts, whatever their subject."""
    corpus = era.corpus
    places = corpus.places_of(seeds)
    places = places.where(places.columns() >= order)
    hits = corpus.after(corpus.about_places("key", places.values[:, None] - np.arange(1, order + 1)))
    found, others = hits.sample(np.arange(len(places.values)), _USES_TRIED, rng)
    circles = np.append(places.owners()[found], np.arange(len(seeds)))
    circles, posts = np.divmod(distinct(circles << 32 | np.append(corpus.posts_at(others), seeds)), 1 << 32)
    return Rows.grouped(posts, circles, len(seeds)).where(era.allowed[posts])


def one_circle(posts: Array) -> Rows:
    return Rows(posts, np.array([0, len(posts)]))


def within_budget(era: Era, circles: Rows, words: int) -> Rows:
    """The first circles, until they have this many words."""
    sizes = Rows(era.corpus.about_posts("size", circles.values), circles.bounds).sums()
    return circles.take(np.arange(count_to_reach(sizes, words)))
