"""The search behind `best`: of the walks that change originals only where they must, the likeliest to read well."""

from collections.abc import Iterator

import numpy as np

from bot.chain.arrays import Array
from bot.compose import scoring
from bot.compose.crossings import Crossings, Drafts, find_crossings
from bot.compose.material import Candidate, Material
from bot.compose.subjects import Subject

# Each search starts from its own random originals, so that no subject takes over.
_OPENINGS = 160
_POOL = 4 * _OPENINGS
_SHORTLIST = 100
_CARRIED = 40
_MOST_SEAMS = 8
# In words. A shorter post has no room for two halves that each say something.
_SHORTEST_TARGET, _LONGEST_TARGET = 11, 80

_LENGTH_COST = 4.0
_REST_COST = 3.0


class Splicer:
    def __init__(self, material: Material, rng: np.random.Generator) -> None:
        self._material = material
        self._corpus = material.corpus
        self._rng = rng

    def propose(self, order: int, subject: Subject | None) -> list[Candidate]:
        """The candidates of one search, best first."""
        drafts, target = self._around(subject) if subject else self._at_random()
        ranked: list[tuple[float, Candidate]] = []
        for seams in range(1, _MOST_SEAMS + 1):
            crossings = find_crossings(self._material, self._rng, drafts, order)
            if not len(crossings.draft):
                break
            crossings = self._shortlist(drafts, crossings, target)
            gain = scoring.quality(self._corpus, drafts, crossings, self._rng) - self._rest_cost(crossings.post)
            drafts = drafts.crossed(crossings, gain)
            scores = drafts.score / seams - _length_cost(crossings, target)
            done, undone = np.flatnonzero(crossings.can_finish), np.flatnonzero(~crossings.can_finish)
            ranked += zip(scores[done].tolist(), drafts[done].finished(self._corpus), strict=True)
            if len(done) > len(undone):
                break
            drafts = drafts[undone[np.argsort(-scores[undone])[:_CARRIED]]]
        return [candidate for _, candidate in sorted(ranked, reverse=True)]

    def survey(self, order: int, count: int) -> tuple[float, list[Candidate]]:
        """About how many first seams there are in all, and up to `count` of those that finish a post, at random."""
        pool = self._pool()
        drafts = self._opening(pool)
        crossings = find_crossings(self._material, self._rng, drafts, order)
        total = float(crossings.weights().sum()) * len(self._material.posts) / len(pool)
        sample = crossings[self._rng.permutation(np.flatnonzero(crossings.can_finish))[:count]]
        return total, drafts.crossed(sample, np.zeros(len(sample.draft))).finished(self._corpus)

    def _shortlist(self, drafts: Drafts, crossings: Crossings, target: int) -> Crossings:
        rough = scoring.promise(self._corpus, drafts, crossings) + drafts.score[crossings.draft]
        rough -= self._rest_cost(crossings.post) + _length_cost(crossings, target)
        # Breaks ties at random, so that a search after a fruitless one sees other candidates.
        rough += 0.1 * self._rng.random(len(rough))
        return crossings[np.argsort(-rough)[:_SHORTLIST]]

    def _at_random(self) -> tuple[Drafts, int]:
        """Rested openings of about one length, drawn from the author's own lengths."""
        pool = self._pool()
        sizes = self._corpus.about_posts("size", pool)
        target = _target(sizes[0])
        misfit = (sizes < 0.6 * target) + self._material.tiredness(pool) // 0.2
        return self._opening(pool[np.argsort(misfit, kind="stable")[:_OPENINGS]]), target

    def _around(self, subject: Subject) -> tuple[Drafts, int]:
        """Originals on the subject, as openings and as endings, that are not to be left before it."""
        uses = self._rng.permutation(len(subject.starts))[: _OPENINGS // 2]
        posts = self._corpus.posts_at(subject.starts[uses])
        forward = np.arange(2 * len(uses)) < len(uses)
        earliest = np.concatenate([subject.stops[uses], subject.starts[uses]])
        return self._begin(np.tile(posts, 2), forward, earliest), _target(self._corpus.about_posts("size", posts)[0])

    def _pool(self) -> Array:
        posts = self._material.posts
        return posts[self._rng.choice(len(posts), min(len(posts), _POOL), replace=False)]

    def _opening(self, posts: Array) -> Drafts:
        return self._begin(posts, np.ones(len(posts), bool), self._corpus.starts(posts))

    def _begin(self, posts: Array, forward: Array, earliest: Array) -> Drafts:
        drafts = Drafts.begin(self._corpus, posts, forward, earliest, -self._rest_cost(posts))
        return drafts[self._material.allowed[posts]]

    def _rest_cost(self, posts: Array) -> Array:
        return _REST_COST * self._material.tiredness(posts)


def _target(size: int) -> int:
    return min(max(int(size), _SHORTEST_TARGET), _LONGEST_TARGET)


def _length_cost(crossings: Crossings, target: int) -> Array:
    """Without it, scores would favour long posts, which have more words to agree on."""
    cost: Array = _LENGTH_COST * np.abs(np.log(crossings.length / target))
    return cost
