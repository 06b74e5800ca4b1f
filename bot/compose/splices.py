"""The search behind `best`: walks of the chain that change originals only where they must.

A draft follows one original, then crosses to another that has the same words at that point. All such
seams are listed for a few hundred drafts at once, and the best are finished or carried into another round.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bot.chain.arrays import Array, spread
from bot.chain.segment import ACROSS_A_HOLE
from bot.compose import seams
from bot.compose.copies import LONGEST_RUN, LONGEST_UNSPACED_RUN, RUN_PERCENT
from bot.compose.material import Candidate, Material, Span
from bot.compose.subjects import Subject

_OPENINGS = 160
_SEAMS_PER_CUT = 24
_SHORTLIST = 200
_CARRIED = 40
_MOST_SEAMS = 8
_SHORTEST_TARGET = 7
_LONGEST_TARGET = 80


@dataclass(frozen=True)
class _Drafts:
    """Unfinished posts, a row each. One that grows backward starts from an original's end."""

    # The spans that are settled, as (post, first place, place after the last), in the order they grew.
    spans: Array
    forward: Array
    # The original that it now follows, the place where it came in, and the nearest where it may leave.
    post: Array
    entry: Array
    earliest: Array
    # Words that are settled, how many of them this original has too, and the longest run of any other.
    words: Array
    shared: Array
    longest: Array
    score: Array

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


class Splicer:
    def __init__(self, material: Material, rng: np.random.Generator) -> None:
        self._material = material
        self._corpus = material.corpus
        self._rng = rng

    def propose(self, order: int, subject: Subject | None) -> list[Candidate]:
        """Candidates from one random set of originals, best first."""
        drafts, target = self._around(subject) if subject else self._at_random()
        finished: list[tuple[float, Candidate]] = []
        for count in range(1, _MOST_SEAMS + 1):
            if not len(drafts.post):
                break
            drafts, lengths, is_done = self._cross(drafts, order, target)
            scores = drafts.score / count - seams.LENGTH_COST * np.abs(np.log(lengths / target))
            finished += zip(scores[is_done].tolist(), self._finish(drafts[is_done]), strict=True)
            if is_done.sum() * 2 > len(is_done):
                break
            unfinished = np.flatnonzero(~is_done)
            drafts = drafts[unfinished[np.argsort(-scores[unfinished])[:_CARRIED]]]
        return [candidate for _, candidate in sorted(finished, reverse=True)]

    def _at_random(self) -> tuple[_Drafts, float]:
        """Openings of about one length, so that scores cannot favour short posts or long ones."""
        posts = self._material.posts
        pool = posts[self._rng.choice(len(posts), min(len(posts), 6 * _OPENINGS), replace=False)]
        sizes = self._corpus.about_posts("size", pool)
        target = self._target(sizes)
        misfit = np.abs(np.log((sizes + 1) / (target + 1))) + self._material.tiredness(pool)
        chosen = pool[np.argsort(misfit, kind="stable")[:_OPENINGS]]
        starts = self._corpus.starts(chosen)
        return self._begin(chosen, np.ones(len(chosen), bool), starts + 1), target

    def _around(self, subject: Subject) -> tuple[_Drafts, float]:
        """Each original on the subject as an opening and as an ending, never cut before the subject."""
        rows = self._rng.permutation(len(subject.starts))[: _OPENINGS // 2]
        posts = self._corpus.posts_at(subject.starts[rows])
        forward = np.arange(2 * len(rows)) < len(rows)
        earliest = np.concatenate([subject.stops[rows], subject.starts[rows]])
        return self._begin(np.tile(posts, 2), forward, earliest), self._target(
            self._corpus.about_posts("size", posts)
        )

    def _target(self, sizes: Array) -> float:
        long_enough = sizes[sizes >= _SHORTEST_TARGET]
        return float(min(long_enough[0], _LONGEST_TARGET) if len(long_enough) else _SHORTEST_TARGET)

    def _begin(self, posts: Array, forward: Array, earliest: Array) -> _Drafts:
        entry = np.where(forward, self._corpus.starts(posts), self._corpus.ends(posts))
        zeros = np.zeros(len(posts), np.int64)
        score = -seams.REST_COST * self._material.tiredness(posts)
        spans = np.zeros((len(posts), 0, 3), np.int64)
        drafts = _Drafts(spans, forward, posts, entry, earliest, zeros, zeros, zeros, score)
        return drafts[self._material.allowed[posts]]

    def _cross(self, drafts: _Drafts, order: int, target: float) -> tuple[_Drafts, Array, Array]:
        """The best drafts with one more seam, their lengths if they ran to the end, and which of them may."""
        corpus = self._corpus
        limit = self._run_limit(drafts)
        rows, cuts, added = self._cuts(drafts, order, target, limit)
        contexts = corpus.about_places("key", (cuts[:, None] - np.arange(1, order + 1)).ravel()).reshape(
            -1, order
        )
        hits = corpus.after(contexts)
        useful = np.flatnonzero(hits.counts > 1)
        found, places = hits.sample(useful, _SEAMS_PER_CUT, self._rng)
        found = useful[found]
        posts = corpus.posts_at(places)
        rows = rows[found]
        fit = self._material.allowed[posts] & (posts != drafts.post[rows])
        fit &= (drafts.spans[rows, :, 0] != posts[:, None]).all(axis=1)
        # Where the next tokens agree too, the same seam is found again one token on.
        fit &= corpus.about_places("key", places) != corpus.about_places("key", cuts)[found]
        found, places, posts, rows = found[fit], places[fit], posts[fit], rows[fit]

        forward, cuts, added = drafts.forward[rows], cuts[found], added[found]
        overlap = seams.overlaps(corpus, cuts, places)
        at = corpus.distances(places)
        shared = at - corpus.distances(places - overlap)
        rest = np.abs(corpus.distances(np.where(forward, corpus.ends(posts), corpus.starts(posts))) - at)
        # The shared words lie before the seam, so they lengthen the run of whichever original comes after it.
        own_run = added + np.where(forward, drafts.shared[rows], shared)
        new_run = rest + shared * forward
        longest = np.maximum(drafts.longest[rows], own_run)
        words = drafts.words[rows] + added
        lengths = np.maximum(words + rest % ACROSS_A_HOLE, 1)
        most = np.minimum(limit[rows], lengths * RUN_PERCENT // 100)
        is_done = (new_run <= most) & (longest <= most)
        goes_on = (lengths > 1.5 * limit[rows]) & (new_run > most) & (own_run <= limit[rows])
        fit = np.flatnonzero(
            (overlap >= order) & (shared > 0) & (shared < ACROSS_A_HOLE) & (is_done | goes_on)
        )

        rest_cost = seams.REST_COST * self._material.tiredness(posts[fit])
        promise = seams.promise(
            corpus, drafts.post, rows[fit], posts[fit], overlap[fit], hits.counts[found[fit]]
        )
        rough = (
            promise
            + drafts.score[rows[fit]]
            - rest_cost
            - seams.LENGTH_COST * np.abs(np.log(lengths[fit] / target))
        )
        best = np.argsort(-(rough + self._rng.random(len(fit)) * 0.01))[:_SHORTLIST]
        fit, rest_cost = fit[best], rest_cost[best]

        old, forward, cuts, places = drafts[rows[fit]], forward[fit], cuts[fit], places[fit]
        left, right = np.where(forward, cuts, places), np.where(forward, places, cuts)
        quality = seams.quality(corpus, left, right, overlap[fit], hits.counts[found[fit]])
        span = np.stack([old.post, np.minimum(old.entry, cuts), np.maximum(old.entry, cuts)], axis=1)
        grown = _Drafts(
            spans=np.concatenate([old.spans, span[:, None]], axis=1),
            forward=forward,
            post=posts[fit],
            entry=places,
            earliest=np.where(forward, places + 1, places - overlap[fit] - 1),
            words=words[fit],
            shared=shared[fit] * forward,
            longest=longest[fit],
            score=old.score + quality - rest_cost,
        )
        return grown, lengths[fit], is_done[fit]

    def _run_limit(self, drafts: _Drafts) -> Array:
        corpus = self._corpus
        return np.where(corpus.about_posts("unspaced", drafts.post), LONGEST_UNSPACED_RUN, LONGEST_RUN)

    def _cuts(self, drafts: _Drafts, order: int, target: float, limit: Array) -> tuple[Array, Array, Array]:
        """Where each draft could leave its original: its row, the place, and the words taken up to there."""
        corpus = self._corpus
        first = np.maximum(np.where(drafts.forward, drafts.earliest, 0), corpus.starts(drafts.post) + order)
        last = np.where(drafts.forward, corpus.ends(drafts.post), drafts.earliest)
        counts = np.maximum(last - first + 1, 0)
        rows, cuts = np.arange(len(counts)).repeat(counts), spread(first, counts)
        added = np.abs(corpus.distances(cuts) - corpus.distances(drafts.entry)[rows])
        keep = (added > 0) & (added + drafts.shared[rows] <= limit[rows])
        return rows[keep], cuts[keep], added[keep]

    def _finish(self, drafts: _Drafts) -> list[Candidate]:
        corpus = self._corpus
        first = np.where(drafts.forward, drafts.entry, corpus.starts(drafts.post))
        stop = np.where(drafts.forward, corpus.ends(drafts.post), drafts.entry)
        spans = np.concatenate([drafts.spans, np.stack([drafts.post, first, stop], axis=1)[:, None]], axis=1)
        spans[:, :, 1:] -= corpus.starts(spans[:, :, 0].ravel()).reshape(*spans.shape[:2], 1)
        spans = np.where(drafts.forward[:, None, None], spans, spans[:, ::-1])
        return [[Span(*span) for span in row if span[1] < span[2]] for row in spans.tolist()]
