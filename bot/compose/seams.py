"""Finds where a post can leave one original and go on in another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bot.chain.arrays import Array, Columns, mix, pairs_within
from bot.chain.batch import BOUNDARY
from bot.compose.pool import Pool
from bot.text import GLUE, LINE_BREAK

# The copy check allows no longer stretch that two originals share.
_LONGEST_OVERLAP = 12
# Any sentence can follow any other, so these seams would crowd out the rest.
_SENTENCES_TRIED = 8
_TOKEN_BITS = 24


@dataclass(frozen=True)
class Seams(Columns):
    """The post leaves off before the pool's token `left`, and goes on with its token `right`."""

    left: Array
    right: Array
    # What the two originals share just before, in tokens and in words.
    overlap: Array
    shared: Array
    is_between_sentences: Array


def find_seams(pool: Pool, order: int, partners: int, can_serve: Callable[[Array, Array], Array]) -> Seams:
    """Each place with up to `partners` others where the chain could go on.

    `can_serve` takes the number of words before each seam and after it.
    """
    contexts = mix(pool.circle.view(np.uint64) + 1)[pool.member]
    sentences = _sentence_starts(pool)
    # The two sentences must follow the same mark, and both start in lower case or neither.
    manner = 2 * pool.last[sentences - 1] + np.strings.islower(_letters(pool.first[sentences]))
    sentence_pairs = _alike(sentences, contexts[sentences] + manner, min(partners, _SENTENCES_TRIED))
    for back in range(1, order + 1):
        # Keys are hashes already, so any odd factor keeps their order apart.
        contexts *= 31
        contexts[back:] += pool.key[:-back]
    is_inside = pool.before > 0
    is_inside[sentences] = False
    left, right = map(
        np.append, sentence_pairs, _alike(np.flatnonzero(is_inside), contexts[is_inside], partners)
    )
    is_between = np.arange(len(left)) < len(sentence_pairs[0])

    kept = np.flatnonzero(can_serve(pool.before.take(left), pool.after.take(right)))
    left, right, is_between = left[kept], right[kept], is_between[kept]
    # Where the next tokens agree too, the same seam is found again one token on.
    is_new = (is_between | (pool.key[left] != pool.key[right])) & (pool.member[left] != pool.member[right])
    overlap = _overlaps(pool, left, right)
    shared = pool.before[left] - pool.before[left - overlap]
    is_step = is_between | ((overlap >= order) & (shared > 0))
    both_add = (pool.before[left] > shared) & (pool.after[right] > 0)
    # An original that loses no word would be in the post whole.
    both_lose = (pool.after[left] > 0) & (pool.before[right] > shared)
    kept = np.flatnonzero(is_new & is_step & both_add & both_lose)
    return Seams(left, right, overlap, shared, is_between)[kept]


def _sentence_starts(pool: Pool) -> Array:
    """Nothing but a subject ties two sentences together, so only circles that have one are asked."""
    tokens = np.flatnonzero(pool.closes) + 1
    first = _letters(pool.first[tokens])
    is_start = np.strings.isalpha(first) | (first == GLUE) | (first == LINE_BREAK)
    starts: Array = tokens[is_start & pool.has_subject[pool.member[tokens]]]
    return starts


def _letters(code_points: Array) -> Array:
    return code_points.view("<U1")


def _alike(tokens: Array, codes: Array, partners: int) -> tuple[Array, Array]:
    """Pairs of tokens with the same code."""
    # Sorting one packed number is several times quicker than sorting by a key.
    packed = np.sort(codes << _TOKEN_BITS | tokens.view(np.uint64))
    tokens = (packed & (1 << _TOKEN_BITS) - 1).view(np.int64)
    left, right = pairs_within(packed >> _TOKEN_BITS, partners)
    return tokens[left], tokens[right]


def _overlaps(pool: Pool, left: Array, right: Array) -> Array:
    lengths = np.zeros(len(left), np.int64)
    going, back = np.arange(len(left)), 0
    while len(going) and back < _LONGEST_OVERLAP:
        back += 1
        keys = pool.key[left[going] - back]
        going = going[(keys == pool.key[right[going] - back]) & (keys != BOUNDARY)]
        lengths[going] = back
    return lengths
