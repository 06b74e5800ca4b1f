"""Lists the seams where unfinished posts can leave one original for another that has the same words."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bot.chain.arrays import Array, spread
from bot.chain.batch import BOUNDARY
from bot.chain.corpus import Corpus
from bot.chain.segment import ACROSS_A_HOLE
from bot.compose.copies import LONGEST_RUN, LONGEST_UNSPACED_RUN, RUN_PERCENT
from bot.compose.material import Candidate, Material, Span

# A common context has thousands of uses, and says the least about whether two posts belong together.
_USES_TRIED = 16
# No stretch of one original is this long once the copy check has had its say.
_LONGEST_OVERLAP = 12


@dataclass(frozen=True)
class _Columns:
    """Arrays of one length, with a row for each thing."""

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True)
class Drafts(_Columns):
    """Unfinished posts. One that does not grow forward starts from an original's end and grows backward."""

    forward: Array
    # What is settled, as rows of (post, first place, place after the last) in the order they grew.
    spans: Array
    words: Array
    longest_run: Array
    score: Array
    # The original that it follows now, the place where it came in, and the nearest where it may leave.
    post: Array
    entry: Array
    earliest: Array
    # How many settled words this original has too.
    shared: Array

    @classmethod
    def begin(cls, corpus: Corpus, posts: Array, forward: Array, earliest: Array, score: Array) -> Self:
        entry = np.where(forward, corpus.starts(posts), corpus.ends(posts))
        none = np.zeros(len(posts), np.int64)
        return cls(forward, np.zeros((len(posts), 0, 3), np.int64), none, none, score, posts, entry, earliest, none)

    def crossed(self, crossings: "Crossings", gain: Array) -> Self:
        """A draft for each crossing, now following the other original."""
        old, cut, place = self[crossings.draft], crossings.cut, crossings.place
        span = np.stack([old.post, np.minimum(old.entry, cut), np.maximum(old.entry, cut)], axis=1)
        return type(self)(
            forward=old.forward,
            spans=np.concatenate([old.spans, span[:, None]], axis=1),
            words=crossings.words,
            longest_run=crossings.longest_run,
            score=old.score + gain,
            post=crossings.post,
            entry=place,
            earliest=np.where(old.forward, place + 1, place - crossings.overlap - 1),
            shared=crossings.shared * old.forward,
        )

    def finished(self, corpus: Corpus) -> list[Candidate]:
        """Each draft, followed to the far end of its original."""
        first = np.where(self.forward, self.entry, corpus.starts(self.post))
        stop = np.where(self.forward, corpus.ends(self.post), self.entry)
        spans = np.concatenate([self.spans, np.stack([self.post, first, stop], axis=1)[:, None]], axis=1)
        spans[:, :, 1:] -= corpus.starts(spans[:, :, 0].ravel()).reshape(*spans.shape[:2], 1)
        spans = np.where(self.forward[:, None, None], spans, spans[:, ::-1])
        return [[Span(*span) for span in row if span[1] < span[2]] for row in spans.tolist()]


@dataclass(frozen=True)
class Crossings(_Columns):
    # Which draft leaves its original at `cut`, to go on from `place` in `post`.
    draft: Array
    cut: Array
    place: Array
    post: Array
    # The tokens before the seam that both originals have, as a count of tokens and of words.
    overlap: Array
    shared: Array
    # How often the context occurs.
    uses: Array
    # The words settled by crossing, their longest run from one original, and the length at the far end.
    words: Array
    longest_run: Array
    length: Array
    # Whether following the new original to its far end would take too little of any one to be a copy.
    can_finish: Array

    def weights(self) -> Array:
        """How many crossings each stands for, since only some uses of a common context are tried."""
        weights: Array = np.maximum(self.uses / _USES_TRIED, 1)
        return weights


def find_crossings(material: Material, rng: np.random.Generator, drafts: Drafts, order: int) -> Crossings:
    """Each is a step that the chain of this order could take."""
    corpus = material.corpus
    limits = np.where(corpus.about_posts("unspaced", drafts.post), LONGEST_UNSPACED_RUN, LONGEST_RUN)
    rows, cuts, added = _cuts(corpus, drafts, order, limits)
    keys = corpus.about_places("key", cuts[:, None] - np.arange(order + 1))
    hits = corpus.after(keys[:, 1:])
    asked = np.flatnonzero(hits.counts > 1)
    found, places = hits.sample(asked, _USES_TRIED, rng)
    found, posts = asked[found], corpus.posts_at(places)

    is_new = material.allowed[posts] & (posts != drafts.post[rows[found]])
    is_new &= (drafts.spans[rows[found], :, 0] != posts[:, None]).all(axis=1)
    # Where the next tokens agree too, the same seam is found again one token on.
    is_new &= corpus.about_places("key", places) != keys[found, 0]
    found, places, posts = found[is_new], places[is_new], posts[is_new]
    rows, cuts, added, limits = rows[found], cuts[found], added[found], limits[rows[found]]

    forward, overlap = drafts.forward[rows], _overlaps(corpus, cuts, places)
    at = corpus.distances(places)
    shared = at - corpus.distances(places - overlap)
    rest = np.abs(corpus.distances(np.where(forward, corpus.ends(posts), corpus.starts(posts))) - at)
    # The shared words lie before the seam, so they lengthen the run of whichever original comes after it.
    longest = np.maximum(drafts.longest_run[rows], added + np.where(forward, drafts.shared[rows], shared))
    next_run = rest + shared * forward
    words = drafts.words[rows] + added
    length = words + rest % ACROSS_A_HOLE
    can_finish = np.maximum(longest, next_run) <= np.minimum(limits, length * RUN_PERCENT // 100)
    # A second seam is a second chance to go wrong, so only a post too long for one gets it.
    needs_more = (length > 1.5 * limits) & (longest <= limits) & (next_run > limits)

    crossings = Crossings(rows, cuts, places, posts, overlap, shared, hits.counts[found], words, longest, length, can_finish)
    is_seam = (overlap >= order) & (shared > 0) & (shared < ACROSS_A_HOLE)
    return crossings[np.flatnonzero(is_seam & (can_finish | needs_more))]


def _cuts(corpus: Corpus, drafts: Drafts, order: int, limits: Array) -> tuple[Array, Array, Array]:
    """Where each draft could leave its original: its row, the place, and the words taken up to there."""
    first = np.maximum(drafts.earliest * drafts.forward, corpus.starts(drafts.post) + order)
    last = np.where(drafts.forward, corpus.ends(drafts.post), drafts.earliest)
    counts = np.maximum(last - first + 1, 0)
    rows, cuts = np.arange(len(counts)).repeat(counts), spread(first, counts)
    added = np.abs(corpus.distances(cuts) - corpus.distances(drafts.entry)[rows])
    keep = (added > 0) & (added + drafts.shared[rows] <= limits[rows])
    return rows[keep], cuts[keep], added[keep]


def _overlaps(corpus: Corpus, ours: Array, theirs: Array) -> Array:
    lengths = np.zeros(len(ours), np.int64)
    going, back = np.arange(len(ours)), 0
    while len(going) and back < _LONGEST_OVERLAP:
        back += 1
        keys = corpus.about_places("key", np.stack([ours[going], theirs[going]]) - back)
        going = going[(keys[0] == keys[1]) & (keys[0] != BOUNDARY)]
        lengths[going] = back
    return lengths
