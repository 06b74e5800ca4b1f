"""Judges how well two originals join, from nothing but the author's own posts.

    left original:    head            overlap   left's own ending
    right original:   right's own head overlap  tail

The new post is head, overlap, tail. It reads well when the halves that were swapped out were like the
ones that replace them, and when the words of head and tail keep company elsewhere.
"""

from dataclasses import dataclass

import numpy as np

from bot.chain.arrays import Array, firsts, spread
from bot.chain.corpus import Corpus
from bot.compose.grafts import Grafts, Stocks

# How many tokens on each side of a seam are looked at.
_REACH = 16
_BEFORE = np.arange(2 * _REACH) < _REACH
# A word in more posts than this share, or this number, says little about a subject.
_TELLING_SHARE, _TELLING_POSTS = 0.03, 300
_QUESTION_MARKS = [ord(mark) for mark in "?？؟"]

W = dict(ov=0.6, uses=0.3, pivot=0.15, hh=0.4, tt=0.25, echo=0.0, q=1.0, case=0.4, co=0.4, cohh=0.25, drop=0.3, rel=0.4)
LAST = {}


def promise(corpus: Corpus, stocks: Stocks, grafts: Grafts) -> Array:
    """A rough score that is cheap enough for every crossing: the seam, and the rare words in both posts."""
    starts, ends = stocks.start, stocks.end
    rows = np.arange(len(starts)).repeat(ends - starts)
    terms = corpus.about_places("term", spread(starts, ends - starts))
    hits = corpus.holding(terms)
    telling = np.flatnonzero(_is_telling(corpus, hits.counts))
    found, posts = hits.every(telling)
    meetings, inverse = np.unique(rows[telling][found] * len(corpus) + posts, return_inverse=True)
    in_common = np.bincount(inverse, _rarity(corpus, hits.counts[telling])[found])
    shared = _look_up(meetings, in_common, grafts.stock * len(corpus) + grafts.post)
    rough: Array = _firmness(grafts) + W["rel"] * np.sqrt(shared)
    return rough


def quality(corpus: Corpus, grafts: Grafts) -> Array:
    forward = grafts.is_ending
    left = _Window.around(corpus, np.where(forward, grafts.cut, grafts.place))
    right = _Window.around(corpus, np.where(forward, grafts.place, grafts.cut))
    heads = np.arange(2 * _REACH) < _REACH - grafts.overlap[:, None]
    overlap, tails = _BEFORE & ~heads, ~_BEFORE[None]
    same = left.stem[:, :, None] == right.stem[:, None, :]
    fresh = ~(same & overlap[:, None]).any(axis=2)

    def alike(ours: Array, theirs: Array) -> Array:
        return np.sqrt((left.rarity * ((same & theirs[:, None]).any(axis=2) & ours & fresh)).sum(axis=1))

    F = dict(
        pivot=(left.rarity * overlap).max(axis=1),
        hh=alike(heads, heads),
        tt=alike(tails, tails),
        echo=alike(heads, tails),
        q=-1.0 * ((left.asks & tails).any(axis=1) != (right.asks & tails).any(axis=1)),
        case=-1.0 * ((left.first != right.first) & overlap).any(axis=1),
        drop=-np.log1p((right.inside & heads).sum(axis=1)),
        co=_company(corpus, left, _BEFORE, right, tails & ~(same & _BEFORE[:, None]).any(axis=1)),
        cohh=_company(corpus, left, heads, right, heads & ~(same & _BEFORE[:, None]).any(axis=1)),
    )
    LAST.update(F)
    return _firmness(grafts) + sum(W[k] * v for k, v in F.items())


@dataclass(frozen=True)
class _Window:
    """The tokens around some places, a row for each. Beyond the post's ends everything is zero."""

    post: Array
    inside: Array
    term: Array
    stem: Array
    first: Array
    asks: Array
    holders: Array
    rarity: Array

    @classmethod
    def around(cls, corpus: Corpus, seams: Array) -> "_Window":
        posts = corpus.posts_at(seams)
        places = seams[:, None] + np.arange(-_REACH, _REACH)
        inside = (places >= corpus.starts(posts)[:, None]) & (places < corpus.ends(posts)[:, None])

        def laid_out(values: Array) -> Array:
            grid = np.zeros(inside.shape, values.dtype)
            grid[inside] = values
            return grid

        term, stem, first, last = (corpus.about_places(name, places[inside]) for name in ("term", "stem", "first", "last"))
        holders = corpus.holding(term).counts
        columns = (term, stem, first, np.isin(last, _QUESTION_MARKS), holders, _rarity(corpus, holders))
        return cls(posts, inside, *map(laid_out, columns))


def _firmness(grafts: Grafts) -> Array:
    """More shared words carry more of the grammar across, and a phrase that is seldom used has fewer meanings."""
    firmness: Array = W["ov"] * np.minimum(grafts.overlap, 5) - W["uses"] * np.log(grafts.uses)
    return firmness


def _company(corpus: Corpus, left: _Window, ours: Array, right: _Window, theirs: Array) -> Array:
    """How much more often than by chance other posts have one of our words with each of theirs."""
    rows, columns = np.nonzero(ours & _is_telling(corpus, left.holders))
    found, posts = corpus.holding(left.term[rows, columns]).every()
    rows = rows[found]
    other = (posts != left.post[rows]) & (posts != right.post[rows])
    circle = np.sort((rows * len(corpus) + posts)[other])
    sizes = np.bincount(rows, minlength=len(left.post))

    rows, columns = np.nonzero(theirs & _is_telling(corpus, right.holders))
    hits = corpus.holding(right.term[rows, columns])
    found, posts = hits.every()
    wanted = rows[found] * len(corpus) + posts
    met = np.bincount(found, _look_up(circle, np.ones(len(circle)), wanted), minlength=len(rows))
    lift = np.log((met + 0.5) / (hits.counts * sizes[rows] / len(corpus) + 0.5))
    return np.sqrt(np.bincount(rows, np.maximum(lift, 0), minlength=len(left.post)))


def _is_telling(corpus: Corpus, holders: Array) -> Array:
    return (holders > 1) & (holders <= min(max(_TELLING_SHARE * len(corpus), 5), _TELLING_POSTS))


def _rarity(corpus: Corpus, holders: Array) -> Array:
    return np.log(len(corpus) / np.maximum(holders, 1)) * (holders > 0)


def _look_up(keys: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key, or zero. The keys are sorted."""
    if not len(keys):
        return np.zeros(len(wanted))
    at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], 0)
