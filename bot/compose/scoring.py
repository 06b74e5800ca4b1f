"""Judges how well two originals join, from nothing but the author's own posts.

    left original:    head              overlap   its own tail
    right original:   its own head      overlap   tail

The new post is head, overlap, tail. It reads well when the parts that were swapped out were like the
ones that replace them, and when the words of head and tail keep company elsewhere.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bot.chain import codes
from bot.chain.arrays import Array, Rows, look_up, spread
from bot.chain.automated import STOCK
from bot.chain.corpus import Corpus, Hits
from bot.compose.grafts import Grafts
from bot.compose.kinship import Kinship, is_telling, rarity
from bot.compose.material import Candidate

# What each sign is worth. docs/chain.md says what they mean, and docs/quality.md where they come from.
_OVERLAP = 0.6
_AMBIGUITY = -0.3
_KINSHIP = 0.35
_IN_COMMON = 3.0
_HEADS_ALIKE = 0.3
_TAILS_ALIKE = 0.1
_SUBJECT_RETURNS = 0.35
_COMPANY = 0.4
_HEADS_COMPANY = 0.2
_SAME_NEXT = 0.3
_SAME_ENDING = 0.3
_QUESTION_LOST = -0.6
_SENTENCE_IN_TAIL = -0.3
_CASE_DIFFERS = -0.4
_SWAPPED_OUT = -0.1
_SECOND_OVERLAP = -0.3

# How many tokens on each side of a seam are looked at.
_REACH = 14
_COLUMNS = np.arange(2 * _REACH)
_BEFORE, _AFTER = _COLUMNS < _REACH, _COLUMNS >= _REACH
_QUESTION_MARKS = np.array([ord(mark) for mark in "?？؟"])
_STOPS = np.array([ord(mark) for mark in ".!?。！？؟"])


@dataclass(frozen=True)
class _Window:
    """The tokens around some seams, a row for each. Beyond the post's ends everything is zero."""

    post: Array
    final_mark: Array
    inside: Array
    term: Array
    stem: Array
    first: Array
    last: Array
    holders: Array
    # Each token's query among the hits for the terms.
    query: Array
    hits: Hits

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
        hits = corpus.holding(terms)
        facts = (term, stem, first, last, hits.counts[inverse], inverse)
        term, stem, first, last, holders, query = map(laid_out, facts)
        final_mark = corpus.about_places("last", ends - 1)
        return cls(posts, final_mark, inside, term, stem, first, last, holders, query, hits)

    def tail_ends(self, marks: Array) -> Array:
        """Which tokens after the seam end in one of these characters."""
        return np.asarray((self.last[:, _REACH:, None] == marks).any(axis=2))

    def weights(self, corpus: Corpus) -> Array:
        """The rarity of each word that some other post has too."""
        return np.where(self.holders > 1, rarity(corpus, self.holders), 0)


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
    weights = left.weights(corpus)
    fresh = weights * ~(same & overlap[:, None]).any(axis=2)
    in_head, in_tail = (same & heads[:, None]).any(axis=2), same[:, :, _REACH:].any(axis=2)
    is_repeated = (left.term[:, :, None] == right.term[:, None, _REACH:]).any(axis=2)
    unheard = ~same[:, :_REACH].any(axis=1)
    in_common = (weights * same.any(axis=2)).sum(axis=1)
    circle = _Circle(corpus, left, right)
    left_asks, right_asks = (side.tail_ends(_QUESTION_MARKS).any(axis=1) for side in (left, right))

    def alike(marked: Array) -> Array:
        total: Array = (fresh * marked).sum(axis=1)
        return np.sqrt(total)

    signs = [
        (_IN_COMMON, in_common / np.sqrt(weights.sum(axis=1) * right.weights(corpus).sum(axis=1) + 1)),
        (_HEADS_ALIKE, alike(heads & in_head)),
        (_TAILS_ALIKE, alike(_AFTER & in_tail)),
        (_SUBJECT_RETURNS, alike(heads & in_tail & ~is_repeated)),
        (_COMPANY, circle.company(_AFTER & unheard)),
        (_HEADS_COMPANY, circle.company(heads & unheard)),
        (_SAME_NEXT, left.last[:, _REACH] == right.last[:, _REACH]),
        (_SAME_ENDING, left.final_mark == right.final_mark),
        (_QUESTION_LOST, left_asks != right_asks),
        (_SENTENCE_IN_TAIL, (right.tail_ends(_STOPS)[:, :-1] & right.inside[:, _REACH + 1 :]).any(axis=1)),
        (_CASE_DIFFERS, ((left.first != right.first) & overlap).any(axis=1)),
        (_SWAPPED_OUT, np.log1p((right.inside & heads).sum(axis=1) + left.inside[:, _REACH:].sum(axis=1))),
        # Two originals that share other phrases too are one post written twice, and give a third of the same.
        (_SECOND_OVERLAP, (same[:, 1:, 1:] & same[:, :-1, :-1] & ~overlap[:, 1:, None]).sum(axis=(1, 2))),
    ]
    score: Array = _firmness(grafts) + sum(weight * sign for weight, sign in signs)
    return score


def has_cliche(corpus: Corpus, candidates: list[Candidate]) -> Array:
    """Whether each has a phrase that the author keeps using. Those join easily, and would take over."""
    posts, starts, stops = np.array([span for candidate in candidates for span in candidate]).T
    terms = corpus.about_places("term", spread(corpus.starts(posts) + starts, stops - starts))
    lengths = np.array([sum(stop - start for _, start, stop in spans) for spans in candidates])
    phrases = codes.phrases(Rows.of_lengths(terms, lengths).where(terms != 0))
    return Rows(corpus.saying(phrases.values).counts >= STOCK, phrases.bounds).sums() > 0


def _firmness(grafts: Grafts) -> Array:
    """More shared words carry more grammar across, and a phrase that is seldom used has fewer meanings."""
    firmness: Array = _OVERLAP * np.minimum(grafts.overlap, 5) + _AMBIGUITY * np.log(grafts.uses)
    return firmness


class _Circle:
    """For each seam, the other posts that have a telling word from before it."""

    def __init__(self, corpus: Corpus, left: _Window, right: _Window) -> None:
        self._corpus, self._right = corpus, right
        rows, columns = np.nonzero(_BEFORE & is_telling(corpus, left.holders))
        found, posts = left.hits.every(left.query[rows, columns])
        rows = rows[found]
        is_other = (posts != left.post[rows]) & (posts != right.post[rows]) & corpus.usable[posts]
        self._members = np.sort((rows << 32 | posts)[is_other])
        self._sizes = np.bincount(rows, minlength=len(left.post))

    def company(self, marked: Array) -> Array:
        """How much more often than by chance the right original's marked words turn up in the circle."""
        corpus, right = self._corpus, self._right
        rows, columns = np.nonzero(marked & is_telling(corpus, right.holders))
        found, posts = right.hits.every(right.query[rows, columns])
        met = np.bincount(found, look_up(self._members, rows[found] << 32 | posts)[1], len(rows))
        lift = np.log((met + 0.5) / (right.holders[rows, columns] * self._sizes[rows] / len(corpus) + 0.5))
        return np.sqrt(np.bincount(rows, np.maximum(lift, 0), len(right.post)))
