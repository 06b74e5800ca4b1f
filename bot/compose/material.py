"""The originals that one composer may draw on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bot.chain.arrays import Array
from bot.chain.corpus import Corpus
from bot.compose.rules import Rules
from bot.text import join

# A word in more than this share of the posts is there for grammar's sake.
_CONTENT_SHARE = 0.1
# One in more than this share, or this number, says little about a subject.
_TELLING_SHARE, _TELLING_POSTS = 0.05, 500
# However few posts there are.
_NEVER_COMMON = 5


class Span(NamedTuple):
    """Tokens `start` up to `stop` of one post."""

    post: int
    start: int
    stop: int


Candidate = list[Span]


def candidates_of(pieces: Array) -> list[Candidate]:
    """From a post, a start and a stop for each piece of each. Some pieces may be empty."""
    return [[Span(*piece) for piece in row if piece[1] < piece[2]] for row in pieces.tolist()]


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
    def __init__(self, corpus: Corpus, rules: Rules) -> None:
        self.corpus = corpus
        self._rules = rules
        self._harmless: set[int] = set()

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
