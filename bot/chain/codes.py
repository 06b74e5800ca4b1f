"""How contexts, phrases and whole posts are boiled down to 64-bit numbers for look-up."""

from collections.abc import Sequence

import numpy as np

from bot.chain.arrays import Array, Rows, mix
from bot.chain.batch import BOUNDARY, hash_keys
from bot.text import HOLE

HOLE_KEY = hash_keys([HOLE])[0]

# A context's code starts with bits of the last key, then of the one before, then of the one before that.
# So one sorted list serves every order: a shorter context is a wider stretch of it.
CONTEXT_BITS = (18, 14, 10)

PHRASE_WORDS = 5
_ANY_NUMBER = np.uint64(1)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def context_codes(keys_back: Sequence[Array]) -> tuple[Array, int]:
    """From the keys one, two and three places back: the codes, and how many of their bits count."""
    codes = np.zeros(len(keys_back[0]), np.uint64)
    used = 0
    for keys, bits in zip(keys_back, CONTEXT_BITS, strict=False):
        used += bits
        codes |= keys >> (64 - bits) << (64 - used)
    return codes, used


def keys_before(keys: Array) -> list[Array]:
    """For each place in a run of whole posts, the keys that `context_codes` takes."""
    back = [np.roll(keys, 1)]
    for _ in CONTEXT_BITS[1:]:
        earlier = np.roll(back[-1], 1)
        earlier[back[0] == BOUNDARY] = BOUNDARY
        back.append(earlier)
    return back


def phrases(words: Rows) -> Rows:
    """The code of each five words in a row. All numbers look alike, and a text's start counts as a word."""
    marked = np.insert(np.where(words.values & 1, _ANY_NUMBER, words.values), words.bounds[:-1], BOUNDARY)
    return _runs(Rows.of_lengths(marked, words.lengths() + 1), PHRASE_WORDS)


def pairs(words: Rows) -> Rows:
    return _runs(words, 2)


def signature_bits(hashes: Array) -> Array:
    bits: Array = np.uint64(1) << (hashes >> 58)
    return bits


def for_second_signature(hashes: Array) -> Array:
    """Other bits of the same hashes. Two signatures are seldom wrong together."""
    shifted: Array = hashes << 6
    return shifted


def signatures(hashes: Rows) -> Array:
    """One bit set for each hash in a row. A bit that a row lacks proves that it lacks a hash."""
    bits = np.append(signature_bits(hashes.values), np.uint64(0))
    return np.bitwise_or.reduceat(bits, hashes.bounds[:-1]) * (hashes.lengths() > 0)


def likeness(one: Array, other: Array) -> Array:
    """For pairs of signatures: the share of bits that they have in common, beyond chance."""
    first, second, both = (np.bitwise_count(bits).astype(float) for bits in (one, other, one & other))
    share: Array = (both - first * second / 64) / np.sqrt((first + 1) * (second + 1))
    return share


def _runs(words: Rows, length: int) -> Rows:
    count = max(len(words.values) - length + 1, 0)
    codes = np.zeros(count, np.uint64)
    for step in range(length):
        codes += words.values[step : step + count]
        codes *= _MULTIPLIER
    owners = words.owners()
    within_a_row = owners[:count] == owners[length - 1 :]
    return Rows.of_lengths(mix(codes[within_a_row]), np.maximum(words.lengths() - length + 1, 0))
