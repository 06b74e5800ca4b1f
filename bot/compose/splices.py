"""The search behind `best`: one original's core, with another's opening, another's ending, or both."""

from dataclasses import dataclass

import numpy as np

from bot.chain.arrays import Array, Rows, distinct, ranks
from bot.compose import scoring
from bot.compose.copies import RUN_PERCENT
from bot.compose.grafts import Columns, Grafts, Stocks, find_grafts
from bot.compose.kinship import Kinship
from bot.compose.material import Candidate, Material, Span
from bot.compose.subjects import Subject

# Each search starts from its own random originals, so that no subject takes over.
_STOCKS = 140
_POOL = 4 * _STOCKS
# A search through most of a small corpus would find the same post every time.
_FIRST_SEARCH_SHARE, _FEWEST_STOCKS = 0.1, 12
# A common context has thousands of uses, and says the least about whether two posts belong together.
_USES_TRIED, _USES_SURVEYED = 6, 50
_GRAFTS_PER_CUT = 4
_SHORTLIST, _FINALISTS = 180, 40
# In words. A shorter post has no room for parts that each say something.
_SHORTEST_TARGET, _LONGEST_TARGET = 10, 40
# A little longer than the author's, to leave room for the words that both originals share.
_STRETCH = 1.2

_LENGTH_COST = 2.0
_REST_COST = 3.0
_CLICHE_COST = 0.5
# For the share of the post that is one unbroken stretch. The copy check caps it.
_INTACT = 2.0
_SUBJECT_REST_COST = 3.0
# In place of a graft: the stock keeps its own opening or ending.
_OWN = -1


@dataclass(frozen=True)
class _Splices(Columns):
    stock: Array
    # Rows of the grafts.
    opening: Array
    ending: Array
    # In words.
    length: Array
    longest_run: Array


class Splicer:
    def __init__(self, material: Material, rng: np.random.Generator) -> None:
        self._material = material
        self._corpus = material.corpus
        self._rng = rng

    def propose(self, order: int, subject: Subject | None, *, is_retry: bool) -> list[Candidate]:
        """The candidates of one search, best first."""
        stocks, target = self._around(subject) if subject else self._at_random(is_retry)
        kinship = Kinship(self._material, stocks.post)
        grafts = find_grafts(self._material, self._rng, stocks, kinship, order, _USES_TRIED)
        # Ties are broken at random, so that a search after a fruitless one sees other candidates.
        merit = scoring.promise(grafts, kinship) + 0.1 * self._rng.random(len(grafts.post))
        merit -= self._rest_cost(grafts.post)
        kept = np.flatnonzero(ranks(grafts.cut * 2 + grafts.is_ending, -merit) < _GRAFTS_PER_CUT)
        grafts, merit = grafts[kept], merit[kept]

        splices = self._combine(stocks, grafts, target)
        if not len(splices.stock):
            return []
        costs = self._rest_cost(stocks.post) + _SUBJECT_REST_COST * kinship.tiredness
        splices = splices[np.argsort(-_scores(splices, merit, costs, target))[:_SHORTLIST]]
        judged = distinct(np.concatenate([splices.opening, splices.ending]))
        judged = judged[judged != _OWN]
        merit[judged] = scoring.quality(self._corpus, grafts[judged]) - self._rest_cost(grafts.post[judged])
        scores = _scores(splices, merit, costs, target)
        order_of_merit = np.argsort(-scores)
        candidates, scores = self._spans(stocks, grafts, splices[order_of_merit]), scores[order_of_merit]
        scores[:_FINALISTS] -= _CLICHE_COST * scoring.has_cliche(self._corpus, candidates[:_FINALISTS])
        return [candidates[row] for row in np.argsort(-scores[:_FINALISTS])] + candidates[_FINALISTS:]

    def survey(self, order: int, count: int) -> tuple[float, list[Candidate]]:
        """About how many splices with one seam the material holds, and up to `count` of them at random."""
        stocks = Stocks.of(self._corpus, self._pool())
        kinship = Kinship(self._material, stocks.post[:0])
        grafts = find_grafts(self._material, self._rng, stocks, kinship, order, _USES_SURVEYED)
        # Every splice is one original's new ending and another's new opening. Count it once.
        grafts = grafts[np.flatnonzero(grafts.is_ending)]
        splices = self._combine(stocks, grafts, _SHORTEST_TARGET)
        total = np.maximum(grafts.uses[splices.ending] / _USES_SURVEYED, 1).sum()
        sample = splices[self._rng.permutation(len(splices.stock))[:count]]
        return total * len(self._material.posts) / len(stocks.post), self._spans(stocks, grafts, sample)

    def _combine(self, stocks: Stocks, grafts: Grafts, target: int) -> _Splices:
        """The grafts, alone or in pairs, that leave no run long enough to be a copy."""
        sizes = self._corpus.distances(stocks.end) - self._corpus.distances(stocks.start)
        rows = np.arange(len(grafts.post))
        # A second seam is a second chance to go wrong, so only a post too long for one gets it.
        openings = rows[~grafts.is_ending & (target > 1.5 * stocks.longest_run[grafts.stock])]
        endings = Rows.grouped(rows[grafts.is_ending], grafts.stock[grafts.is_ending], len(sizes))
        partners = endings.take(grafts.stock[openings])
        opening = np.append(np.where(grafts.is_ending, _OWN, rows), openings.repeat(partners.lengths()))
        ending = np.append(np.where(grafts.is_ending, rows, _OWN), partners.values)
        stock = grafts.stock[np.maximum(opening, ending)]

        # The zero at the end is what `_OWN` finds.
        added, shared, edge = (
            np.pad(column, (0, 1)) for column in (grafts.added, grafts.shared, grafts.edge)
        )
        core = np.where(ending == _OWN, sizes[stock], edge[ending]) - edge[opening]
        length = added[opening] + core + added[ending]
        longest = np.maximum(core, np.maximum((added + shared)[opening], (added + shared)[ending]))
        is_new = longest <= np.minimum(stocks.longest_run[stock], length * RUN_PERCENT // 100)
        is_new &= core > shared[opening] + shared[ending]
        return _Splices(stock, opening, ending, length, longest)[np.flatnonzero(is_new)]

    def _spans(self, stocks: Stocks, grafts: Grafts, splices: _Splices) -> list[Candidate]:
        corpus = self._corpus
        starts = corpus.starts(grafts.post)
        cuts = (grafts.cut - stocks.start[grafts.stock]).tolist()
        posts, places, ends = (
            grafts.post.tolist(),
            (grafts.place - starts).tolist(),
            (corpus.ends(grafts.post) - starts).tolist(),
        )
        candidates = []
        for stock, opening, ending in zip(
            splices.stock.tolist(), splices.opening.tolist(), splices.ending.tolist(), strict=True
        ):
            before = [] if opening == _OWN else [Span(posts[opening], 0, places[opening])]
            after = [] if ending == _OWN else [Span(posts[ending], places[ending], ends[ending])]
            stop = cuts[ending] if after else int(stocks.end[stock] - stocks.start[stock])
            candidates.append(
                [*before, Span(int(stocks.post[stock]), cuts[opening] if before else 0, stop), *after]
            )
        return candidates

    def _at_random(self, is_retry: bool) -> tuple[Stocks, int]:
        """Rested originals, and a length drawn from the author's own."""
        pool = self._pool()
        sizes = self._corpus.about_posts("size", pool)
        target = _target(sizes[0])
        # Only rough grades, so that the choice within one stays random.
        misfit = (sizes < 0.6 * target) + self._material.tiredness(pool) // 0.2
        share = max(round(_FIRST_SEARCH_SHARE * len(self._material.posts)), _FEWEST_STOCKS)
        count = _STOCKS if is_retry else min(share, _STOCKS)
        return Stocks.of(self._corpus, pool[np.argsort(misfit, kind="stable")[:count]]), target

    def _around(self, subject: Subject) -> tuple[Stocks, int]:
        uses = self._rng.permutation(len(subject.starts))[:_STOCKS]
        posts = self._corpus.posts_at(subject.starts[uses])
        stocks = Stocks.of(self._corpus, posts, (subject.starts[uses], subject.stops[uses]))
        return stocks, _target(self._corpus.about_posts("size", posts)[0])

    def _pool(self) -> Array:
        posts = self._material.posts
        pool: Array = posts[self._rng.choice(len(posts), min(len(posts), _POOL), replace=False)]
        return pool

    def _rest_cost(self, posts: Array) -> Array:
        return _REST_COST * self._material.tiredness(posts)


def _scores(splices: _Splices, merit: Array, stock_costs: Array, target: int) -> Array:
    merit = np.pad(merit, (0, 1))
    both = (splices.opening != _OWN) & (splices.ending != _OWN)
    scores: Array = (merit[splices.opening] + merit[splices.ending]) / (1 + both)
    scores += _INTACT * splices.longest_run / splices.length
    # Without this, scores would favour long posts, which have more words to agree on.
    misfit = np.abs(np.log(splices.length / target))
    scores -= _LENGTH_COST * (misfit + misfit**2)
    scores -= stock_costs[splices.stock]
    return scores


def _target(size: int) -> int:
    return min(max(round(_STRETCH * size), _SHORTEST_TARGET), _LONGEST_TARGET)
