"""Judges how well two originals join, from nothing but the author's own posts.

    left original:    head              overlap   its own tail
    right original:   its own head      overlap   tail

The new post is head, overlap, tail. It reads well when the parts that were swapped out were like the
ones that replace them. docs/chain.md explains each sign, and docs/quality.md where the weights come from.
"""

import numpy as np

from bot.chain import codes
from bot.chain.arrays import Array, Rows, firsts, is_among
from bot.chain.batch import BOUNDARY
from bot.compose.pool import Pool, Totals
from bot.compose.seams import Seams

# Inside a sentence.
_OVERLAP, _LONGEST_USEFUL_OVERLAP = 0.9, 5
_AMBIGUITY = -0.5
_HEADS_ALIKE = 2.2
_TAILS_ALIKE = 0.9
_CASE_DIFFERS = -0.6
_AT_A_PAUSE = 1.3
_CLAUSES_OPEN_ALIKE = 0.7
_DEEP_IN_CLAUSE = -0.35
_DEPTHS_DIFFER = -0.5
_QUESTION_LOST = -1.0
# Between sentences.
_NEW_SENTENCE = 0.7
# Both.
_ORIGINALS_ALIKE = 2.5
_SAME_WORDS = 1.5
_FAR_APART = -0.15
_SAME_NEXT = 0.5
_SAME_ENDING = 0.6

_QUESTION_MARKS = "?？؟"
_PAUSES = ",，、،:：;.。!！?？؟–—\n"


def judge_seams(pool: Pool, seams: Seams, order: int, *, repetition: float) -> Array:
    """The merit of each. `repetition` is what a telling word on both sides is worth."""
    left, right = seams.left, seams.right
    one, other = pool.member[left], pool.member[right]
    words = Totals(pool, _word_bits(pool))
    whole = words.between(pool.start, pool.end)
    content = Totals(pool, pool.has_content).between(pool.start, pool.end) + 1
    repeats = words.before(left) & words.after(right) != 0
    final_marks = pool.last[pool.end - 1]

    merit: Array = (
        _ORIGINALS_ALIKE
        * np.bitwise_count(whole[one] & whole[other])
        / np.sqrt(content[one] * content[other])
        + _SAME_WORDS * _share_of_words(pool, one, other)
        + _FAR_APART * np.log1p(np.abs(pool.post[one] - pool.post[other]))
        + _SAME_NEXT * (pool.last[left] == pool.last[right])
        + _SAME_ENDING * (final_marks[one] == final_marks[other])
        + _NEW_SENTENCE * seams.is_between_sentences
        # A word may come back in the next sentence. In the same one it sounds like a stutter.
        + repeats * np.where(seams.is_between_sentences, repetition, min(repetition, 0))
    )
    inside = np.flatnonzero(~seams.is_between_sentences)
    merit[inside] += _inside_a_sentence(pool, seams[inside], words, order)
    return merit


def _inside_a_sentence(pool: Pool, seams: Seams, words: Totals, order: int) -> Array:
    left, right = seams.left, seams.right
    left_from, right_from = left - seams.overlap, right - seams.overlap
    questions = Totals(pool, is_among(pool.last, _QUESTION_MARKS))
    is_pause = is_among(pool.last, _PAUSES) | (pool.key == BOUNDARY)
    # The pool ends with a boundary, so the last bound is its length.
    depths = Rows(is_pause, np.append(0, np.flatnonzero(is_pause) + 1)).columns()
    left_depth, right_depth = np.log1p(depths[left_from]), np.log1p(depths[right_from])
    merit: Array = (
        _OVERLAP * np.minimum(seams.overlap, _LONGEST_USEFUL_OVERLAP)
        + _AMBIGUITY * np.log(_uses(pool, left, order))
        + _HEADS_ALIKE * _count(words.before(left_from) & words.before(right_from))
        + _TAILS_ALIKE * _count(words.after(left) & words.after(right))
        + _CASE_DIFFERS * _differ_in_case(pool, seams)
        + _AT_A_PAUSE * is_pause[left - 1]
        + _CLAUSES_OPEN_ALIKE * (left_depth + right_depth == 0)
        + _DEEP_IN_CLAUSE * left_depth
        + _DEPTHS_DIFFER * np.abs(left_depth - right_depth)
        + _QUESTION_LOST * ((questions.after(left) > 0) != (questions.after(right) > 0))
    )
    return merit


def _share_of_words(pool: Pool, one: Array, other: Array) -> Array:
    """About what share of their words, common ones too, pairs of members have in common."""
    signatures = pool.era.corpus.signatures("words", pool.post)
    return codes.likeness(signatures[one], signatures[other])


def _word_bits(pool: Pool) -> Array:
    """One bit for each telling word that comes twice in a circle, at its first use in each post."""
    tokens = np.flatnonzero(pool.era.is_telling(pool.holders))
    words = pool.circle[pool.member[tokens]] << 24 | (pool.term[tokens] >> 40).view(np.int64)
    packed = np.sort(words << 24 | tokens)
    words, tokens = packed >> 24, packed & (1 << 24) - 1
    is_first = firsts(words) | firsts(pool.member[tokens])
    words, tokens = words[is_first], tokens[is_first]
    is_new = firsts(words)
    is_shared = ~(is_new & np.roll(is_new, -1))
    bits = np.zeros(len(pool.key), np.uint64)
    bits[tokens[is_shared]] = np.uint64(1) << is_new[is_shared].cumsum(dtype=np.uint64) % 64
    return bits


def _count(bits: Array) -> Array:
    """A second shared word says less than the first."""
    counts: Array = np.sqrt(np.bitwise_count(bits), dtype=float)
    return counts


def _uses(pool: Pool, tokens: Array, order: int) -> Array:
    """How often the author used the context of each token. Seams at the same token lie side by side."""
    is_new = firsts(tokens)
    contexts = pool.key.take(tokens[is_new, None] - np.arange(1, order + 1), mode="wrap")
    uses: Array = np.maximum(pool.era.corpus.after(contexts).counts, 1)[is_new.cumsum() - 1]
    return uses


def _differ_in_case(pool: Pool, seams: Seams) -> Array:
    last, second_last = (pool.first[seams.left - back] != pool.first[seams.right - back] for back in (1, 2))
    differs: Array = last | second_last & (seams.overlap > 1)
    return differs
