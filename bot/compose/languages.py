"""Notices a post that changes language, without knowing any: common words of two languages never meet."""

from weakref import WeakKeyDictionary

import numpy as np

from bot.chain.arrays import Array, Rows, look_up
from bot.chain.corpus import Corpus

_FEWEST_POSTS, _SAMPLE_POSTS = 100, 2048
_COMMON_WORDS = 256
# With fewer different words, two that never meet are more likely two subjects than two languages.
_LEAST_VOCABULARY = 1500
# Two words are foreign to each other if chance would have them meet this often, and this many times more.
_EXPECTED_MEETINGS = 4
_AVOIDANCE = 6
# It takes this many such pairs to tell, and more in a long text.
_CLASHES, _WORDS_PER_CLASH = 2, 6

_known: WeakKeyDictionary[Corpus, tuple[Array, Array]] = WeakKeyDictionary()


def mix_languages(corpus: Corpus, texts: Rows) -> Array:
    """For each row of word hashes, whether it holds words that are foreign to each other."""
    if corpus not in _known:
        _known[corpus] = _foreign_pairs(corpus)
    words, foreign = _known[corpus]
    at, is_common = look_up(words, texts.values)
    common = Rows(at, texts.bounds).where(is_common)
    owners = common.owners()
    partners = common.take(owners)
    clashes = foreign[common.values.repeat(partners.lengths()), partners.values]
    # Each clash is seen from both sides.
    counts = np.bincount(owners, Rows(clashes, partners.bounds).sums(), len(texts)) / 2
    return np.asarray(counts >= np.maximum(_CLASHES, texts.lengths() / _WORDS_PER_CLASH))


def _foreign_pairs(corpus: Corpus) -> tuple[Array, Array]:
    """The common words that avoid another, sorted, and which pairs of them do."""
    posts = np.flatnonzero(corpus.usable)
    nothing = np.zeros(0, np.uint64), np.zeros((0, 0), bool)
    if len(posts) < _FEWEST_POSTS:
        return nothing
    posts = posts[:: len(posts) // _SAMPLE_POSTS + 1]
    sample = Rows.stack([segment.batch.words_of(local) for segment, _, local in corpus.by_segment(posts)])
    words, counts = np.unique(sample.values, return_counts=True)
    if len(words) < _LEAST_VOCABULARY and not corpus.about_posts("unspaced", posts).any():
        return nothing
    words = np.sort(words[np.argsort(-counts, kind="stable")[:_COMMON_WORDS]])
    at, is_common = look_up(words, sample.values)
    holds = np.zeros((len(sample), len(words)), np.float32)
    holds[sample.owners()[is_common], at[is_common]] = 1

    meetings = holds.T @ holds
    holders = meetings.diagonal().astype(float)
    expected = np.outer(holders, holders) / len(posts)
    foreign = (expected >= _EXPECTED_MEETINGS) & (expected >= _AVOIDANCE * meetings)
    avoiders = np.flatnonzero(foreign.any(axis=1))
    return words[avoiders], foreign[np.ix_(avoiders, avoiders)]
