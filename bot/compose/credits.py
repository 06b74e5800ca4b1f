"""Explains a walk with as few originals as can be, since each is checked before a post is published."""

import numpy as np

from bot.chain.arrays import Array, Rows
from bot.compose.material import Candidate, Material, Span

# Other originals are found by this many tokens. Two of them would match too much to be worth a look.
_LOOKUP_TOKENS = 3


def fewest_spans(material: Material, walks: Rows) -> list[Candidate]:
    """Works back from each walk's end, always taking the original that matches furthest."""
    corpus = material.corpus
    ids, keys = (corpus.about_places(name, walks.values) for name in ("id", "key"))
    candidates: list[Candidate] = [[] for _ in range(len(walks))]
    rows = np.flatnonzero(walks.lengths())
    stops = walks.bounds[rows + 1]
    while len(rows):
        left = stops - walks.bounds[rows]
        asking = np.flatnonzero(left >= _LOOKUP_TOKENS)
        found, others = corpus.after(keys[stops[asking, None] - np.arange(1, _LOOKUP_TOKENS + 1)]).every()
        allowed = material.allowed[corpus.posts_at(others)]
        owners = np.concatenate([np.arange(len(rows)), asking[found[allowed]]])
        ends = np.concatenate([walks.values[stops - 1] + 1, others[allowed]])

        lengths = _matching(material, ends, ids, stops[owners], left[owners])
        best = np.zeros(len(rows), np.int64)
        np.maximum.at(best, owners, lengths << 40 | ends)
        lengths, ends = best >> 40, best & (1 << 40) - 1
        posts = corpus.posts_at(ends)
        ends -= corpus.starts(posts)
        for row, *span in zip(
            rows.tolist(), posts.tolist(), (ends - lengths).tolist(), ends.tolist(), strict=True
        ):
            candidates[row].append(Span(*span))
        rows, stops = rows[lengths < left], (stops - lengths)[lengths < left]
    return [spans[::-1] for spans in candidates if spans]


def _matching(material: Material, ends: Array, ids: Array, stops: Array, most: Array) -> Array:
    """How many tokens before each end are the same as those before each stop in `ids`."""
    corpus = material.corpus
    lengths = np.zeros(len(ends), np.int64)
    going = np.arange(len(ends))
    back = 0
    while len(going):
        back += 1
        theirs = corpus.about_places("id", ends[going] - back)
        going = going[theirs == ids[stops[going] - back]]
        lengths[going] = back
        going = going[most[going] > back]
    return lengths
