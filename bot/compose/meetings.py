"""Judges a post by how often its words have met in the author's. It is slow, but knows the rarest names."""

import numpy as np

from bot.chain.arrays import Array, Rows, mix, spread
from bot.compose.pool import Pool

_ACROSS_HALVES = 1.0
_ACROSS_SEAMS = 0.3
_UNPROVEN = -0.5
_STRANGERS = -0.5

# Nearer words keep company for grammar's sake, whatever the subject.
_DISTANCE = 3
# How many of a word's posts are looked at. More predict no better.
_SAMPLE = 16
_SMOOTHING = 0.2
# A word is more likely in a long post, where it meets more others.
_CHANCE = 1.3


def judge_meetings(pool: Pool, tokens: Rows, rng: np.random.Generator) -> Array:
    """For posts, each a row of the pool's tokens."""
    owners, is_late = tokens.owners(), tokens.second_halves()
    content = np.flatnonzero(pool.has_content[tokens.values])
    following = np.arange(1, len(content) + 1)
    counts = owners[content].searchsorted(owners[content], "right") - following
    earlier, later = content.repeat(counts), content[spread(following, counts)]
    one, other = tokens.values[earlier], tokens.values[later]
    crosses_middle, crosses_seam = is_late[earlier] != is_late[later], pool.member[one] != pool.member[other]
    is_apart = (later - earlier >= _DISTANCE) & (pool.term[one] != pool.term[other])

    pairs = np.flatnonzero(is_apart & (crosses_middle | crosses_seam))
    owners, crosses_middle, crosses_seam = owners[earlier[pairs]], crosses_middle[pairs], crosses_seam[pairs]
    met, expected = _meetings(pool, one[pairs], other[pairs], rng)
    company = np.maximum(np.log((met + _SMOOTHING) / (expected + _SMOOTHING)), 0)

    def total(values: Array) -> Array:
        return np.sqrt(np.bincount(owners, values, len(tokens)))

    merit: Array = (
        _ACROSS_HALVES * total(company * crosses_middle)
        + _ACROSS_SEAMS * total(company * crosses_seam)
        + _UNPROVEN * total(crosses_middle & crosses_seam)
        + _STRANGERS * total(met == 0)
    )
    return merit


def _meetings(pool: Pool, one: Array, other: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """For pairs of tokens: about how many posts hold both words, and how many would by chance."""
    corpus = pool.era.corpus
    expected = _CHANCE * pool.holders[one] * pool.holders[other] / len(corpus)
    is_rarer = pool.holders[one] <= pool.holders[other]
    rarer, commoner = pool.term[np.where(is_rarer, one, other)], pool.term[np.where(is_rarer, other, one)]
    # The original that both come from is a sure meeting, which a sample would often miss.
    home = np.where(pool.member[one] == pool.member[other], pool.post[pool.member[one]], -1)

    pair_codes = mix(commoner + mix(rarer + home.view(np.uint64)))
    _, once, inverse = np.unique(pair_codes, return_index=True, return_inverse=True)
    commoner, home = commoner[once], home[once]
    words, which = np.unique(rarer[once], return_inverse=True)
    hits = corpus.holding(words)
    owners, posts = hits.sample(np.arange(len(words)), _SAMPLE, rng)
    pairs, posts = corpus.holders_among(Rows.grouped(posts, owners, len(words)), which, commoner)
    seen = np.bincount(pairs, posts != home[pairs], len(once))
    return (seen * np.maximum(hits.counts[which] / _SAMPLE, 1) + (home >= 0))[inverse], expected
