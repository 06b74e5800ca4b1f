"""Finds texts that are too close to any one original, remixable or not.

The indexes narrow all originals down to a few suspects and never lose a true match. `is_copy` then decides.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bot.chain import codes
from bot.chain.arrays import Array, Rows, distinct, firsts, ranks
from bot.chain.corpus import Corpus
from bot.text import has_unspaced_script

# The longest run of words that a post may share with one original: a number, and a share of its own.
LONGEST_RUN = 15
RUN_PERCENT = 70
# Where a word is one character.
LONGEST_UNSPACED_RUN = 30
_PAIRS_PERCENT = 75
_WORDS_PERCENT = 80
_SHORTEST_WHOLE = 5

_POSTINGS_AT_ONCE = 200_000


def longest_run(text: str) -> int:
    return LONGEST_UNSPACED_RUN if has_unspaced_script(text) else LONGEST_RUN


def is_copy(own: list[int], original: list[int], run: int) -> bool:
    """Both are lists of word hashes; `run` is the shortest forbidden run."""
    own_pairs, own_words = set(pairwise(own)), set(own)
    shared_pairs = len(own_pairs.intersection(pairwise(original)))
    # Each pair that the original lacks takes a place away from any run.
    longest = len(own) - (len(own_pairs) - shared_pairs)
    return (
        100 * shared_pairs >= _PAIRS_PERCENT * max(len(own_pairs), 1)
        or 100 * len(own_words.intersection(original)) >= _WORDS_PERCENT * len(own_words.union(original))
        or (run <= longest and _shares_run(own, original, run))
        or (_SHORTEST_WHOLE <= len(original) <= longest and _shares_run(own, original, len(original)))
    )


def find_copies(corpus: Corpus, texts: Sequence[str], own: Rows) -> list[bool]:
    """`own` has the hashes of each text's words."""
    copied = [False] * len(texts)
    if not texts or not corpus.segments:
        return copied
    runs = np.minimum([longest_run(text) for text in texts], own.lengths() * RUN_PERCENT // 100) + 1
    pair_signatures = codes.signatures(codes.pairs(own))
    suspects = distinct(
        np.concatenate(
            [
                *_sharing_phrases(corpus, own, runs, pair_signatures),
                *_sharing_most(corpus, own, runs, pair_signatures),
            ]
        )
    )
    suspects = suspects[~corpus.forgotten[suspects % len(corpus)]]
    owners, posts = np.divmod(suspects, len(corpus))

    # A common saying has many suspects, and the first usually settles it.
    own_lists, run_lengths = own.lists(), runs.tolist()
    turns = np.digitize(ranks(owners, posts), [1, 8, 64])
    for turn in distinct(turns):
        open_cases = (turns == turn) & ~np.array(copied)[owners]
        for owner, original in zip(
            owners[open_cases].tolist(), corpus.words_of(posts[open_cases]), strict=True
        ):
            copied[owner] = copied[owner] or is_copy(own_lists[owner], original, run_lengths[owner])
    return copied


def _shares_run(own: list[int], original: list[int], run: int) -> bool:
    starts = set(original[: max(len(original) - run + 1, 0)])
    return any(
        own[at : at + run] == original[there : there + run]
        for at in range(len(own) - run + 1)
        if own[at] in starts
        for there, word in enumerate(original)
        if word == own[at]
    )


def _sharing_phrases(corpus: Corpus, own: Rows, runs: Array, pair_signatures: Array) -> list[Array]:
    """Suspects, as `text * posts + post`, for a run of five words or more and for lying whole in a text."""
    phrases = codes.phrases(own)
    found, posts = corpus.saying(phrases.values).every()
    meetings, shared = np.unique(phrases.owners()[found] * np.int64(len(corpus)) + posts, return_counts=True)
    texts, posts = np.divmod(meetings, len(corpus))
    is_inside = corpus.signatures("pairs", posts) & ~pair_signatures[texts] == 0
    return [meetings[is_inside | (shared > runs[texts] - codes.PHRASE_WORDS)]]


def _sharing_most(corpus: Corpus, own: Rows, runs: Array, pair_signatures: Array) -> list[Array]:
    """Suspects for having most of a text's pairs or words, and for a run too short to be a phrase."""
    vocabulary, pairs = _without_repeats(own), _without_repeats(codes.pairs(own))
    spare_pairs = pairs.lengths() * (100 - _PAIRS_PERCENT) // 100
    spare_pairs = np.where(
        runs < codes.PHRASE_WORDS, np.maximum(spare_pairs, own.lengths() - runs), spare_pairs
    )
    odd_words = vocabulary.lengths() * (100 - _WORDS_PERCENT) // _WORDS_PERCENT
    # Each word that an original lacks costs it a pair. So it must hold one of the text's rarest few words.
    spare_words = np.maximum(spare_pairs, vocabulary.lengths() * (100 - _WORDS_PERCENT) // 100)
    hits, owners = corpus.holding(vocabulary.values), vocabulary.owners()
    rarest = np.flatnonzero(ranks(owners, hits.counts) <= spare_words[owners])

    signatures = codes.signatures(vocabulary)
    suspects = []
    chunks = hits.counts[rarest].cumsum() // _POSTINGS_AT_ONCE
    for chunk in np.split(rarest, np.flatnonzero(firsts(chunks))[1:]):
        for segment, first_post, counts, posts in hits.by_segment(chunk):
            theirs = corpus.segments[segment].signatures
            lacking = np.bitwise_count(signatures[owners[chunk]].repeat(counts) & ~theirs["words"][posts])
            close = np.flatnonzero(lacking <= spare_words[owners[chunk]].astype(np.int16).repeat(counts))
            texts, posts = owners[chunk[counts.cumsum().searchsorted(close, "right")]], posts[close]
            has_pairs = (
                np.bitwise_count(pair_signatures[texts] & ~theirs["pairs"][posts]) <= spare_pairs[texts]
            )
            has_words = np.bitwise_count(signatures[texts] ^ theirs["words"][posts]) <= odd_words[texts]
            suspects.append((texts * np.int64(len(corpus)) + posts + first_post)[has_pairs | has_words])
    return suspects


def _without_repeats(rows: Rows) -> Rows:
    owners = rows.owners()
    _, kept = np.unique(rows.values + owners.astype(np.uint64) * np.uint64(2), return_index=True)
    kept.sort()
    return Rows.grouped(rows.values[kept], owners[kept], len(rows))
