"""Judges how well two originals join, from nothing but the author's own posts.

    left original:    head              overlap   its own tail
    right original:   its own head      overlap   tail

The new post is head, overlap, tail. It reads well when the parts that were swapped out were like the
ones that replace them, and when the words of head and tail keep company elsewhere.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bot.chain.arrays import Array, look_up
from bot.chain.corpus import Corpus
from bot.compose.grafts import Grafts
from bot.compose.kinship import Kinship, is_telling, rarity

# What each sign is worth. docs/chain.md says what they mean.
_OVERLAP = 0.4
_AMBIGUITY = -0.3
_KINSHIP = 0.35
_HEADS_ALIKE = 0.35
_TAILS_ALIKE = 0.2
_SUBJECT_RETURNS = 0.15
_COMPANY = 0.4
_SAME_ENDING = 0.3
_QUESTION_LOST = -0.8
_CASE_DIFFERS = -0.4
_SWAPPED_OUT = -0.2
_SECOND_OVERLAP = -0.5

# How many tokens on each side of a seam are looked at.
_REACH = 14
_COLUMNS = np.arange(2 * _REACH)
_BEFORE, _AFTER = _COLUMNS < _REACH, _COLUMNS >= _REACH
_QUESTION_MARKS = [ord(mark) for mark in "?？؟"]


@dataclass(frozen=True)
class _Window:
    """The tokens around some seams, a row for each. Beyond the post's ends everything is zero."""

    post: Array
    final_mark: Array
    inside: Array
    term: Array
    stem: Array
    first: Array
    asks: Array
    holders: Array

    @classmethod
    def around(cls, corpus: Corpus, seams: Array) -> Self:
        posts = corpus.posts_at(seams)
        places, ends = seams[:, None] + (_COLUMNS - _REACH), corpus.ends(posts)
        inside = (places >= corpus.starts(posts)[:, None]) & (places < ends[:, None])

        def laid_out(values: Array) -> Array:
            grid = np.zeros(inside.shape, values.dtype)
            grid[inside] = values
            return grid

        term, stem, first, last = corpus.facts(("term", "stem", "first", "last"), places[inside])
        terms, inverse = np.unique(term, return_inverse=True)
        columns = (term, stem, first, np.isin(last, _QUESTION_MARKS), corpus.holding(terms).counts[inverse])
        return cls(posts, corpus.about_places("last", ends - 1), inside, *map(laid_out, columns))


def promise(grafts: Grafts, kinship: Kinship) -> Array:
    """A rough score, cheap enough for every graft."""
    rough: Array = _firmness(grafts) + _KINSHIP * np.sqrt(kinship.strength(grafts.stock, grafts.post))
    return rough


def quality(corpus: Corpus, grafts: Grafts) -> Array:
    left = _Window.around(corpus, np.where(grafts.is_ending, grafts.cut, grafts.place))
    right = _Window.around(corpus, np.where(grafts.is_ending, grafts.place, grafts.cut))
    heads = _REACH - grafts.overlap[:, None] > _COLUMNS
    overlap = _BEFORE & ~heads
    # Indexed by graft, left token, right token.
    same = (left.stem[:, :, None] == right.stem[:, None, :]) & (left.stem != 0)[:, :, None]
    weights = rarity(corpus, left.holders) * ~(same & overlap[:, None]).any(axis=2)
    in_head, in_tail = (same & heads[:, None]).any(axis=2), same[:, :, _REACH:].any(axis=2)

    def alike(marked: Array) -> Array:
        total: Array = (weights * marked).sum(axis=1)
        return np.sqrt(total)

    signs = [
        (_HEADS_ALIKE, alike(heads & in_head)),
        (_TAILS_ALIKE, alike(_AFTER & in_tail)),
        (_SUBJECT_RETURNS, alike(heads & in_tail)),
        (_COMPANY, _company(corpus, left, right, _AFTER & ~same[:, :_REACH].any(axis=1))),
        (_SAME_ENDING, left.final_mark == right.final_mark),
        (_QUESTION_LOST, left.asks[:, _REACH:].any(axis=1) != right.asks[:, _REACH:].any(axis=1)),
        (_CASE_DIFFERS, ((left.first != right.first) & overlap).any(axis=1)),
        (_SWAPPED_OUT, np.log1p((right.inside & heads).sum(axis=1) + left.inside[:, _REACH:].sum(axis=1))),
        # Two originals that share other phrases too are one post written twice, and give a third of the same.
        (_SECOND_OVERLAP, (same[:, 1:, 1:] & same[:, :-1, :-1] & ~overlap[:, 1:, None]).sum(axis=(1, 2))),
    ]
    score: Array = _firmness(grafts) + sum(weight * sign for weight, sign in signs)
    return score


def _firmness(grafts: Grafts) -> Array:
    """More shared words carry more grammar across, and a phrase that is seldom used has fewer meanings."""
    firmness: Array = _OVERLAP * np.minimum(grafts.overlap, 5) + _AMBIGUITY * np.log(grafts.uses)
    return firmness


def _company(corpus: Corpus, left: _Window, right: _Window, new_words: Array) -> Array:
    """How much more often than by chance each new word of the tail meets the head's words in other posts."""
    rows, columns = np.nonzero(_BEFORE & is_telling(corpus, left.holders))
    found, posts = corpus.holding(left.term[rows, columns]).every()
    rows = rows[found]
    circle = np.sort(
        (rows << 32 | posts)[(posts != left.post[rows]) & (posts != right.post[rows]) & corpus.usable[posts]]
    )
    sizes = np.bincount(rows, minlength=len(left.post))

    rows, columns = np.nonzero(new_words & is_telling(corpus, right.holders))
    hits = corpus.holding(right.term[rows, columns])
    found, posts = hits.every()
    met = np.bincount(found, look_up(circle, rows[found] << 32 | posts)[1], len(rows))
    lift = np.log((met + 0.5) / (hits.counts * sizes[rows] / len(corpus) + 0.5))
    return np.sqrt(np.bincount(rows, np.maximum(lift, 0), len(left.post)))
