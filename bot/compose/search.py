"""The search behind `best`: among originals on the same subject, the splices that read best."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bot.chain.arrays import Array, Columns, Rows, count_to_reach, look_up, ranks
from bot.compose import circles
from bot.compose.aims import ANY_LENGTH, Aim, echoes
from bot.compose.boilerplate import has_boilerplate
from bot.compose.company import judge_halves, judge_originals, judge_rare_words
from bot.compose.material import Candidate, Era, Material, candidates_of
from bot.compose.meetings import judge_meetings
from bot.compose.phrasing import judge_phrasing
from bot.compose.pool import Pool, Totals
from bot.compose.prospects import most_promising
from bot.compose.scoring import judge_seams
from bot.compose.seams import find_seams
from bot.compose.splices import Splices, can_serve, splice
from bot.compose.subjects import Subject
from bot.compose.wear import Wear

# Each search starts from its own random originals, so that no subject takes over.
_SEEDS = 300
_POSTS_WEIGHED, _WORDS_READ = 10_000, 28_000
_FEWEST_WEIGHED = 3000
# Two seams must lie in the same middle post, which takes fewer circles and fuller ones.
_FOR_TWO_SEAMS = 5000, 40_000
_PARTNERS = 24
_SEEDS_WIDENED, _WORDS_WIDENED = 60, 20_000
_WORDS_SURVEYED = 4000
_LONGLIST = 500
_SHORTLIST, _SHORTLIST_FOR_RETRY = 48, 160
# So that one good original does not fill the shortlist.
_SHORTLISTED_PER_ORIGINAL = 4
_WORDS_WATCHED = 24

_BOILERPLATE_COST = 10.0
_INTACT = 1.5


@dataclass(frozen=True)
class Finds(Columns):
    """The shortlist of a search, in a form that needs no pool."""

    pieces: Array
    # How well each reads, whatever the aim and whatever has been written lately.
    merit: Array
    length: Array
    echoes: Array
    # Its first content words, and the share of posts that should hold each.
    words: Array
    shares: Array


class Search:
    def __init__(self, material: Material, wear: Wear, rng: np.random.Generator) -> None:
        self._material = material
        self._wear = wear
        self._rng = rng

    def find(self, aim: Aim, order: int, subject: Subject | None, *, is_retry: bool) -> Finds:
        """A retry looks further afield."""
        era, seeds = self._seeds(subject)
        pool = self._pool(era, seeds, aim, order, subject, is_retry)
        seams = find_seams(pool, order, _PARTNERS, partial(can_serve, pool, aim.lengths, twice=aim.twice))
        # Ties are broken at random, so that a search after a fruitless one sees other candidates.
        luck = 0.1 * self._rng.random(len(seams.left))
        merit = judge_seams(pool, seams, order, repetition=aim.echo) + luck
        splices = splice(pool, seams, merit, aim.lengths, twice=aim.twice)
        if subject:
            splices = splices[_keeping(pool, splices, subject)]

        merit = splices.merit + _INTACT * splices.longest_run / splices.length
        merit += judge_originals(pool, splices) + judge_rare_words(pool, splices)
        merit -= _BOILERPLATE_COST * has_boilerplate(pool)[pool.member[splices.starts]].sum(axis=1)
        for_now = aim.fit(splices.length) - self._worn(pool, splices)

        rows = np.argsort(-merit - for_now)[:_LONGLIST]
        splices = splices[rows]
        tokens = splices.tokens()
        terms = Rows(pool.term[tokens.values], tokens.bounds)
        merit = merit[rows] + judge_halves(era, terms)
        repeats = echoes(terms, pool.has_content[tokens.values])
        rows = _in_turn(pool, splices, merit + for_now[rows] + aim.echo * repeats)
        rows = rows[: _SHORTLIST_FOR_RETRY if is_retry else _SHORTLIST]
        return self._finds(pool, splices[rows], merit[rows], repeats[rows])

    def survey(self, order: int, count: int) -> tuple[float, list[Candidate]]:
        """About how many splices have one seam inside a sentence, and up to `count` of them at random."""
        era, _ = self._seeds(None)
        posts = self._rng.permutation(np.flatnonzero(era.allowed))[:_WORDS_SURVEYED]
        posts = _within(era, posts, _WORDS_SURVEYED)
        pool = Pool(era, circles.one_circle(posts))
        seams = find_seams(pool, order, len(posts), partial(can_serve, pool, ANY_LENGTH, twice=False))
        splices = splice(pool, seams, np.zeros(len(seams.left)), ANY_LENGTH, twice=False)
        # Their number grows with the number of pairs of posts.
        scale = len(self._material.posts) * np.count_nonzero(era.allowed) / len(posts) ** 2
        sample = splices[self._rng.permutation(len(splices.length))[:count]]
        return scale * len(splices.length), candidates_of(sample.pieces(pool))

    def _seeds(self, subject: Subject | None) -> tuple[Era, Array]:
        """Some random originals of a random era, all on the subject if there is one."""
        material = self._material
        posts = subject.posts if subject else material.posts
        era = material.era_of(self._rng.choice(posts))
        first, stop = posts.searchsorted([era.first_post, era.first_post + len(era.corpus)])
        return era, self._rng.choice(posts[first:stop], min(stop - first, _SEEDS), False) - era.first_post

    def _pool(
        self, era: Era, seeds: Array, aim: Aim, order: int, subject: Subject | None, is_retry: bool
    ) -> Pool:
        if subject:
            parts = [circles.one_circle(_within(era, seeds, _WORDS_READ))]
        else:
            posts, words = _FOR_TWO_SEAMS if aim.twice else (_POSTS_WEIGHED, _WORDS_READ)
            # In a small corpus, more circles only hold the same posts again.
            posts = min(posts, max(len(era.corpus) * 3 // 2, _FEWEST_WEIGHED))
            related = circles.by_subject(era, seeds, posts, self._rng)
            parts = [most_promising(era, related, words, aim.target, self._wear, self._rng)]
        if subject or is_retry:
            wider = circles.by_context(era, seeds[:_SEEDS_WIDENED], order, self._rng)
            parts.append(circles.within_budget(era, wider, _WORDS_WIDENED))
        return Pool(era, Rows.stack(parts), with_subject=len(parts[0]))

    def _worn(self, pool: Pool, splices: Splices) -> Array:
        originals = self._wear.of_originals(pool.post[pool.member[splices.starts]] + pool.era.first_post)
        words = Totals(pool, self._wear.of_words(pool.term * pool.has_content, pool.fair_share))
        costs: Array = originals + words.between(splices.starts, splices.stops).sum(axis=1)
        return costs

    def _finds(self, pool: Pool, splices: Splices, merit: Array, repeats: Array) -> Finds:
        tokens = splices.tokens()
        content = tokens.where(pool.has_content[tokens.values])
        return Finds(
            pieces=splices.pieces(pool),
            merit=merit + judge_phrasing(pool, tokens) + judge_meetings(pool, tokens, self._rng),
            length=splices.length,
            echoes=repeats,
            words=Rows(pool.term[content.values], content.bounds).padded(_WORDS_WATCHED),
            shares=Rows(pool.fair_share[content.values], content.bounds).padded(_WORDS_WATCHED),
        )


def _within(era: Era, posts: Array, words: int) -> Array:
    """The first posts, until they have this many words, and one more, so that there are two."""
    return posts[: count_to_reach(era.corpus.about_posts("size", posts), words) + 1]


def _keeping(pool: Pool, splices: Splices, subject: Subject) -> Array:
    """The splices with a use of the subject, whole, in one of their pieces."""
    use, is_held = look_up(subject.posts, pool.post + pool.era.first_post)
    starts, stops = pool.start + subject.starts[use], pool.start + subject.stops[use]
    members = pool.member[splices.starts]
    is_kept = is_held[members] & (splices.starts <= starts[members]) & (stops[members] <= splices.stops)
    return np.flatnonzero(is_kept.any(axis=1))


def _in_turn(pool: Pool, splices: Splices, scores: Array) -> Array:
    """The best first, but only a few of those that owe most to the same original."""
    best = np.argsort(-scores)
    longest = (splices.stops[best] - splices.starts[best]).argmax(axis=1)
    turns = ranks(pool.post[pool.member[splices.starts[best, longest]]], -scores[best])
    rows: Array = best[np.argsort(turns >= _SHORTLISTED_PER_ORIGINAL, kind="stable")]
    return rows
