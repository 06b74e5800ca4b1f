"""A short vector for each word, from the company that it keeps. Words on one subject point the same way."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bot.chain.arrays import Array, Postings, Rows, firsts, spread

DIMENSIONS = 48
# The length of a direction.
BYTE = 127
# A word is described by how often it meets each of the commonest words, its landmarks.
_LANDMARKS = 512
_MOST_WORDS = 12_000
_POSTS_PER_WORD = 128
# Fewer posts than this say nothing about any word.
_FEWEST_POSTS = 400
# The longest vectors then fill a byte per dimension.
_SCALE = 16
_WORDS_SEEN = 24


@dataclass(frozen=True)
class Topics:
    # The top bits of each word's hash, rarest first, and its vector. The first row stands for any other.
    codes: Array
    vectors: Array

    @classmethod
    def learn(cls, holders: Postings, posts: int) -> Self:
        codes = holders.codes()
        by_word = Rows(holders.entries, np.append(np.flatnonzero(firsts(codes)), len(codes)))
        counts = by_word.lengths()
        words = np.argsort(counts, kind="stable")[-_MOST_WORDS:]
        words = words[counts[words] > 1]
        vectors = np.zeros((1, DIMENSIONS), np.int8)
        if posts < _FEWEST_POSTS or len(words) < _LANDMARKS:
            return cls(np.zeros(1, np.uint64), vectors)
        met = _meetings(holders, by_word.bounds[words], counts[words], posts)
        vectors = np.concatenate([vectors, _compress(met, counts[words], posts)])
        return cls(np.append(np.uint64(0), codes[by_word.bounds[words]]), vectors)

    def of(self, terms: Rows) -> Array:
        """The direction of each row's words together, as bytes for `cosines`. Zeros if none is known."""
        rows = self._rows[self._slots(terms.values)]
        # A few words in a hundred are unknown because a commoner one has their slot.
        known = Rows(rows, terms.bounds).where(
            (rows > 0) & Postings.agree(self.codes.take(rows), terms.values)
        )
        # Longest first, so that the rows which have an nth word are a slice.
        lengths = np.minimum(known.lengths(), _WORDS_SEEN).astype(np.int8)
        order = np.argsort(-lengths, kind="stable")
        starts, totals = known.bounds[order], np.zeros((len(terms), DIMENSIONS), np.int16)
        for nth, count in enumerate((len(terms) - np.bincount(lengths).cumsum()[:-1]).tolist()):
            totals[:count] += self.vectors.take(known.values[starts[:count] + nth], axis=0)
        directions = np.empty(totals.shape, np.int8)
        directions[order] = np.rint(_unit(totals.astype(np.float32)) * BYTE)
        return directions

    @cached_property
    def _rows(self) -> Array:
        rows = np.zeros(1 << 18, np.int16)
        rows[self._slots(self.codes)] = np.arange(len(self.codes)) * self.vectors.any(axis=1)
        return rows

    @staticmethod
    def _slots(hashes: Array) -> Array:
        slots: Array = (hashes >> 64 - 18).view(np.int64)
        return slots


def _meetings(holders: Postings, starts: Array, counts: Array, posts: int) -> Array:
    """For each word, how many of a sample of its posts hold each landmark."""
    landmarks = np.arange(_LANDMARKS).repeat(counts[-_LANDMARKS:])
    places = holders.places(spread(starts[-_LANDMARKS:], counts[-_LANDMARKS:]))
    places, landmarks = np.divmod(np.sort(places * _LANDMARKS + landmarks), _LANDMARKS)
    in_post = Rows.grouped(landmarks.astype(np.int16), places, posts)

    taken = np.minimum(counts, _POSTS_PER_WORD)
    steps = spread(np.zeros_like(taken), taken) * counts.repeat(taken) // taken.repeat(taken)
    samples = Rows.of_lengths(holders.places(starts.repeat(taken) + steps), taken)
    met = np.empty((len(counts), _LANDMARKS), np.float32)
    # A few words at a time, which keeps both the memory and the time down.
    for words in np.array_split(np.arange(len(counts)), len(counts) // _LANDMARKS):
        sample = samples.take(words)
        seen = in_post.take(sample.values)
        cells = (sample.owners() * _LANDMARKS).repeat(seen.lengths()) + seen.values
        met[words] = np.bincount(cells, minlength=len(words) * _LANDMARKS).reshape(-1, _LANDMARKS)
    np.fill_diagonal(met[-_LANDMARKS:], 0)
    return met


def _compress(met: Array, counts: Array, posts: int) -> Array:
    """The main directions of the words' pointwise mutual information, longer for rarer words."""
    by_word, by_landmark = met.sum(axis=1, keepdims=True), met.sum(axis=0)
    # In place, since this table is the largest thing that learning makes.
    met /= np.maximum(by_word, 1)
    met *= by_landmark.sum() / np.maximum(by_landmark, 1)
    surprise = np.log(np.maximum(met, 1, out=met), out=met)
    strengths, directions = np.linalg.eigh(surprise.T @ surprise)
    vectors = _unit(surprise @ (directions[:, -DIMENSIONS:] / (np.abs(strengths[-DIMENSIONS:]) + 1) ** 0.25))
    weights = np.clip(np.log(posts / counts) - 1.5, 0, 6)
    # What all of the author's posts have in common says nothing about any two.
    vectors -= (counts * weights) @ vectors / (counts @ weights + 1)
    weighted: Array = np.rint(vectors * weights[:, None] * _SCALE).clip(-127, 127).astype(np.int8)
    return weighted


def cosines(one: Array, other: Array) -> Array:
    """For pairs of directions."""
    products: Array = np.einsum("ij,ij->i", one.astype(np.float32), other.astype(np.float32))
    return products / BYTE**2


def _unit(vectors: Array) -> Array:
    """Each row with a length of one, unless it has none."""
    scaled: Array = vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-9)[:, None]
    return scaled
