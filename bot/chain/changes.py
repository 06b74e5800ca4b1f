"""Adding, forgetting and rewriting posts. Each step gives a new corpus and leaves the old one as it was."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from bot.chain.arrays import Array, distinct
from bot.chain.automated import reassess
from bot.chain.batch import FULL, Batch, merge
from bot.chain.corpus import Corpus
from bot.chain.segment import Segment

# Every look-up asks every segment, so the newest ones merge until each is this many times the next.
_SIZE_RATIO = 8
# Below this many tokens, merging costs less than one more file.
_TINY = 4000

# Stores a new segment, and returns it or its memory-mapped twin.
Keep = Callable[[Segment], Segment]


def add(corpus: Corpus, batch: Batch, keep: Keep) -> Corpus:
    """Learns the posts whose numbers are new."""
    _, fresh = np.unique(2 * batch.posts["number"] + batch.posts["uncut"], return_index=True)
    known, _ = corpus.numbered(batch.posts["number"][fresh])
    fresh = np.sort(np.delete(fresh, known))
    if not len(fresh):
        return corpus
    if len(fresh) < len(batch):
        batch = merge([(batch, fresh)])

    unmarked = np.zeros(len(batch), bool)
    newest = Segment.build(batch)
    grown = Corpus(
        (*corpus.segments, newest),
        np.append(corpus.forgotten, unmarked),
        np.append(corpus.automated, unmarked),
    )
    grown = replace(grown, automated=reassess(grown, np.arange(len(corpus), len(grown))))

    first, size = len(corpus.segments), newest.size
    while first and _should_merge(corpus.segments[first - 1].size, size):
        first -= 1
        size += corpus.segments[first].size
    if first == len(corpus.segments):
        return replace(grown, segments=(*corpus.segments, keep(newest)))
    return _rewrite(grown, first, len(grown.segments), keep)


def forget(corpus: Corpus, numbers: Iterable[int]) -> Corpus:
    _, posts = corpus.numbered(distinct(np.fromiter(numbers, np.int64)))
    if not len(posts):
        return corpus
    forgotten = corpus.forgotten.copy()
    forgotten[posts] = True
    shrunk = replace(corpus, forgotten=forgotten)
    return replace(shrunk, automated=reassess(shrunk, posts))


def purge(corpus: Corpus, keep: Keep) -> Corpus:
    """Rewrites each segment that still holds a forgotten post."""
    for row in reversed(range(len(corpus.segments))):
        if corpus.forgotten[corpus.first_posts[row] : corpus.first_posts[row + 1]].any():
            corpus = _rewrite(corpus, row, row + 1, keep)
    return corpus


def _should_merge(older: int, newer: int) -> bool:
    return older + newer <= FULL and older < max(_SIZE_RATIO * newer, _TINY)


def _rewrite(corpus: Corpus, first: int, stop: int, keep: Keep) -> Corpus:
    """Replaces a stretch of segments with one that holds their remembered posts."""
    begin, end = corpus.first_posts[[first, stop]]
    remembered = begin + np.flatnonzero(~corpus.forgotten[begin:end])
    parts = [(segment.batch, local) for segment, _, local in corpus.by_segment(remembered)]
    merged = (keep(Segment.build(merge(parts))),) if parts else ()

    def without_forgotten(marks: Array) -> Array:
        return np.concatenate([marks[:begin], marks[remembered], marks[end:]])

    return Corpus(
        corpus.segments[:first] + merged + corpus.segments[stop:],
        without_forgotten(corpus.forgotten),
        without_forgotten(corpus.automated),
    )
