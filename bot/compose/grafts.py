"""Lists the openings and endings that other originals can lend a post, where they share words with it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bot.chain.arrays import Array, distinct, look_up, mix, spread
from bot.chain.batch import BOUNDARY
from bot.chain.corpus import Corpus
from bot.compose.copies import LONGEST_RUN, LONGEST_UNSPACED_RUN
from bot.compose.kinship import Kinship
from bot.compose.material import Material

# The copy check allows no longer stretch that two originals share.
_LONGEST_OVERLAP = 12


@dataclass(frozen=True)
class Columns:
    """Arrays of one length, with a row for each thing."""

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True)
class Stocks(Columns):
    """The originals that posts are built on."""

    post: Array
    start: Array
    end: Array
    # The places from `keep_from` up to `keep_to` must stay. Where nothing must, they cross.
    keep_from: Array
    keep_to: Array
    # The most words in a row that a post may take from one original.
    longest_run: Array

    @classmethod
    def of(cls, corpus: Corpus, posts: Array, keep: tuple[Array, Array] | None = None) -> Self:
        starts, ends = corpus.starts(posts), corpus.ends(posts)
        limits = np.where(corpus.about_posts("unspaced", posts), LONGEST_UNSPACED_RUN, LONGEST_RUN)
        return cls(posts, starts, ends, *(keep or (ends, starts)), limits)


@dataclass(frozen=True)
class Grafts(Columns):
    """At `cut` in a stock and at `place` in `post`, the same tokens have just gone by.

    An opening is `post` up to its place, then the stock from its cut. An ending is the other way round.
    The openings come first, then the endings, each in the order of their stocks.
    """

    stock: Array
    is_ending: Array
    cut: Array
    post: Array
    place: Array
    # How many tokens the two share there, and how often that context occurs.
    overlap: Array
    uses: Array
    # In words: what the graft adds, what it shares, and where in the stock the stock's run begins or ends.
    added: Array
    shared: Array
    edge: Array


def find_grafts(
    material: Material,
    rng: np.random.Generator,
    stocks: Stocks,
    kinship: Kinship,
    order: int,
    uses_tried: int,
) -> Grafts:
    """Steps that the chain of this order could take: to close kin, and to `uses_tried` uses of a context."""
    corpus = material.corpus
    counts = np.maximum(stocks.end - stocks.start - order + 1, 0)
    rows, cuts = np.arange(len(counts)).repeat(counts), spread(stocks.start + order, counts)
    keys = corpus.about_places("key", cuts[:, None] - np.arange(order + 1))
    hits = corpus.after(keys[:, 1:])
    asked = np.flatnonzero(hits.counts > 1)
    found, places = hits.sample(asked, uses_tried, rng)
    kin_found, kin_places = _among_kin(corpus, kinship, rows, keys[:, 1:])
    seams = distinct(np.concatenate([asked[found] << 40 | places, kin_found << 40 | kin_places]))
    found, places = seams >> 40, seams & (1 << 40) - 1
    posts = corpus.posts_at(places)

    is_new = material.allowed[posts] & (posts != stocks.post[rows[found]])
    # Where the next tokens agree too, the same seam is found again one token on.
    is_new &= corpus.about_places("key", places) != keys[found, 0]
    found, places, posts = found[is_new], places[is_new], posts[is_new]
    rows, cuts, uses = rows[found], cuts[found], hits.counts[found]

    overlap = _overlaps(corpus, cuts, places)
    at, edge = corpus.distances(places), corpus.distances(cuts) - corpus.distances(stocks.start)[rows]
    shared = at - corpus.distances(places - overlap)
    before = at - shared - corpus.distances(corpus.starts(posts))
    after = corpus.distances(corpus.ends(posts)) - at
    can_open, can_end = cuts - overlap <= stocks.keep_from[rows], cuts >= stocks.keep_to[rows]

    is_ending, seam = np.nonzero(
        np.stack([can_open & (before > 0), can_end & (after > 0)])
        & (np.stack([before, after]) + shared <= stocks.longest_run[rows])
        & (overlap >= order)
        & (shared > 0)
    )
    is_ending = is_ending.astype(bool)
    return Grafts(
        *(rows[seam], is_ending, cuts[seam], posts[seam], places[seam], overlap[seam], uses[seam]),
        added=np.where(is_ending, after[seam], before[seam]),
        shared=shared[seam],
        edge=edge[seam] - shared[seam] * ~is_ending,
    )


def _among_kin(corpus: Corpus, kinship: Kinship, rows: Array, contexts: Array) -> tuple[Array, Array]:
    """Where the closest kin of a stock have one of its contexts, however common: which one, and the place."""
    stocks, kin = kinship.closest()
    starts = corpus.starts(kin)
    lengths = corpus.ends(kin) - starts
    places = spread(starts, lengths)
    keys = corpus.about_places("key", places)
    ours, theirs = rows.astype(np.uint64), stocks.astype(np.uint64).repeat(lengths)
    for back, column in enumerate(contexts.T):
        ours, theirs = mix(ours) + column, mix(theirs) + np.roll(keys, back)
    by_code = ours.argsort()
    at, is_shared = look_up(ours[by_code], theirs)
    return by_code[at[is_shared]], places[is_shared] + 1


def _overlaps(corpus: Corpus, ours: Array, theirs: Array) -> Array:
    lengths = np.zeros(len(ours), np.int64)
    going, back = np.arange(len(ours)), 0
    while len(going) and back < _LONGEST_OVERLAP:
        back += 1
        keys = corpus.about_places("key", np.stack([ours[going], theirs[going]]) - back)
        going = going[(keys[0] == keys[1]) & (keys[0] != BOUNDARY)]
        lengths[going] = back
    return lengths
