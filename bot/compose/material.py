"""The originals that one composer may draw on, and how much rest each of them needs."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bot.chain.arrays import Array, Tally
from bot.chain.corpus import Corpus
from bot.compose.rules import Rules
from bot.text import join

# An original is half rested once this share of the others has had a turn, or this many.
_HALF_REST, _LONGEST_HALF_REST = 0.25, 600
# A word's share of this many of the latest originals shows whether it is overused.
_LATEST = 200
# A word in more than this share of the posts is there for grammar's sake.
_CONTENT_SHARE = 0.1
# One in more than this share, or this number, says little about a subject.
_TELLING_SHARE, _TELLING_POSTS = 0.03, 300
# However few posts there are.
_NEVER_COMMON = 5


class Span(NamedTuple):
    """Tokens `start` up to `stop` of one post."""

    post: int
    start: int
    stop: int


Candidate = list[Span]


class Reading(NamedTuple):
    """One original, spelled out."""

    post: int
    number: int
    tokens: list[str]
    # All its words, if cleaning cut some.
    uncut: list[str]


class Era(NamedTuple):
    """The stretch of the corpus that one search keeps to, so that it costs the same at every size."""

    first_post: int
    corpus: Corpus
    allowed: Array

    def has_content(self, holders: Array) -> Array:
        """For words that this many posts hold."""
        return (holders > 0) & (holders <= max(_CONTENT_SHARE * len(self.corpus), _NEVER_COMMON))

    def is_telling(self, holders: Array) -> Array:
        """For words that this many posts hold: whether they are rare, yet link a post to another."""
        most = min(max(_TELLING_SHARE * len(self.corpus), _NEVER_COMMON), _TELLING_POSTS)
        return (holders > 1) & (holders <= most)


class Material:
    def __init__(self, corpus: Corpus, rules: Rules, used: Sequence[int]) -> None:
        self.corpus = corpus
        self._rules = rules
        self._used = used
        self._harmless: set[int] = set()
        self._turn = len(used)

    @cached_property
    def allowed(self) -> Array:
        """Marks the posts that may supply words. Sensitive ones drop out as they are found."""
        corpus, rules = self.corpus, self._rules
        allowed = corpus.usable.copy()
        if rules.public_only:
            allowed[corpus.column("unlisted")] = False
        if rules.avoid_sources:
            allowed[np.isin(corpus.column("source"), list(rules.avoid_sources))] = False
        allowed[corpus.numbered(list(rules.avoid_originals))[1]] = False
        return allowed

    @cached_property
    def posts(self) -> Array:
        """The posts that were allowed at the start."""
        return np.flatnonzero(self.allowed)

    def era_of(self, post: int) -> Era:
        first, corpus = [era for era in self.corpus.eras if era[0] <= post][-1]
        return Era(first, corpus, self.allowed[first : first + len(corpus)])

    def read(self, posts: Array) -> dict[int, Reading]:
        corpus = self.corpus
        numbers = corpus.about_posts("number", posts)
        rows, versions = corpus.numbered(numbers)
        is_uncut = corpus.about_posts("uncut", versions)
        uncut = dict(zip(rows[is_uncut].tolist(), corpus.tokens_of(versions[is_uncut]), strict=True))
        columns = zip(posts.tolist(), numbers.tolist(), corpus.tokens_of(posts), strict=True)
        return {
            post: Reading(post, number, tokens, uncut.get(row, []))
            for row, (post, number, tokens) in enumerate(columns)
        }

    def is_sensitive(self, original: Reading) -> bool:
        """Checked only for posts that come up, so that a changed list needs no new index."""
        if original.post in self._harmless:
            return False
        if self._rules.sensitive.matches(join(original.tokens + original.uncut)):
            self.allowed[original.post] = False
            return True
        self._harmless.add(original.post)
        return False

    def tiredness(self, posts: Array) -> Array:
        """1 for an original that has just been used, falling to 0."""
        turns = self._last_turns[posts]
        used = np.flatnonzero(turns)
        half_rest = min(_HALF_REST * len(self.posts) + 1, _LONGEST_HALF_REST)
        tiredness = np.zeros(len(posts))
        tiredness[used] = np.exp2((turns[used] - self._turn) / half_rest)
        return tiredness

    def share_of_latest(self, terms: Array) -> Array:
        """About what share of the latest originals hold each term."""
        places = self.corpus.places_of(np.array(self._latest, np.int64)).values
        return Tally.of([self.corpus.about_places("term", places)], 16)[terms] / _LATEST

    def use(self, candidate: Candidate) -> None:
        for span in candidate:
            self._turn += 1
            self._last_turns[span.post] = self._turn
            self._latest.append(span.post)

    @cached_property
    def _latest(self) -> deque[int]:
        known, posts = self.corpus.numbered(self._used[-_LATEST:])
        is_used = ~self.corpus.about_posts("uncut", posts)
        return deque(posts[is_used][known[is_used].argsort()].tolist(), _LATEST)

    @cached_property
    def _last_turns(self) -> Array:
        turns = np.zeros(len(self.corpus), np.int32)
        known, posts = self.corpus.numbered(self._used)
        np.maximum.at(turns, posts, known + 1)
        return turns
