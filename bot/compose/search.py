"""The search behind `best`: among originals on the same subject, the splices that read best."""

import numpy as np

from bot.chain.arrays import Array, Rows, look_up, ranks
from bot.compose import circles
from bot.compose.boilerplate import has_boilerplate
from bot.compose.company import Wording, estimate_company
from bot.compose.material import Candidate, Era, Material
from bot.compose.pool import Pool, Totals
from bot.compose.scoring import judge_seams
from bot.compose.seams import find_seams
from bot.compose.splices import Splices, splice
from bot.compose.subjects import Subject

# Each search starts from its own random originals, so that no subject takes over.
_SEEDS = 300
_WORDS_READ = 72_000
_PARTNERS = 32
_SEEDS_WIDENED, _WORDS_WIDENED = 60, 20_000
_WORDS_SURVEYED = 4000
_SHORTLIST = 240
# So that one good original does not fill the shortlist.
_SHORTLISTED_PER_ORIGINAL = 4

# In words. A shorter post has no room for parts that each say something.
_SHORTEST_TARGET, _LONGEST_TARGET = 10, 40
# A little longer than the author's, to leave room for the words that both originals share.
_STRETCH = 1.3
_LEEWAY = 1.25
_ANY_LENGTH = range(1, 100)
# In tokens. All pairs of its words are looked at.
_LONGEST_MODEL = 200

_LENGTH_COST = 4.0
_REST_COST = 9.0
_PET_WORD_COST = 700
_BOILERPLATE_COST = 10.0
_INTACT = 1.5
# What a repeated word is worth, in a post whose model repeats one and in any other.
_ECHO_WANTED, _ECHO_UNWANTED = 2.0, -3.0
# A long post repeats some common word by chance anyway.
_ECHO_IN_LONG_POST = -2.0


class Search:
    def __init__(self, material: Material, rng: np.random.Generator) -> None:
        self._material = material
        self._rng = rng

    def propose(self, order: int, subject: Subject | None, *, is_retry: bool) -> list[Candidate]:
        """The candidates of one search, best first. A retry is less choosy, and looks further afield."""
        era, seeds = self._seeds(subject)
        # One original is the model. Posts are then as long as the author's, and repeat a word as often.
        model = Pool(era, circles.one_circle(seeds[:1]))
        size = int(era.corpus.about_posts("size", model.post)[0])
        target = min(max(round(_STRETCH * size), _SHORTEST_TARGET), _LONGEST_TARGET)
        # On a given subject there are too few candidates to turn any away for its length.
        near = range(round(target / _LEEWAY), round(target * _LEEWAY) + 1)
        lengths = _ANY_LENGTH if subject or is_retry else near
        # A second seam is a second chance to go wrong, so only a post too long for one gets it.
        twice = target > 1.5 * model.longest_run[0]
        is_wanted = Wording(model, model.start[None], np.minimum(model.end, _LONGEST_MODEL)[None]).echoes()[0]
        echo = (_ECHO_WANTED if is_wanted else _ECHO_UNWANTED) + _ECHO_IN_LONG_POST * twice

        pool = self._pool(era, seeds, order, subject, is_retry)
        seams = find_seams(pool, order, _PARTNERS, _ANY_LENGTH if twice else lengths)
        # Ties are broken at random, so that a search after a fruitless one sees other candidates.
        merit = judge_seams(pool, seams, order, repetition=echo) + 0.1 * self._rng.random(len(seams.left))
        splices = splice(pool, seams, merit, lengths, twice=twice)
        if subject:
            splices = splices[_keeping(pool, splices, subject)]

        scores = splices.merit + _INTACT * splices.longest_run / splices.length
        scores -= _LENGTH_COST * np.abs(np.log(splices.length / target)) + self._wear(pool, splices)
        best = _shortlist(pool, splices, scores + estimate_company(pool, splices))
        splices = splices[best]
        wording = Wording(pool, splices.starts, splices.stops)
        scores = scores[best] + wording.merit(self._rng) + echo * wording.echoes()
        return splices[np.argsort(-scores)].spans(pool)

    def survey(self, order: int, count: int) -> tuple[float, list[Candidate]]:
        """About how many splices have one seam inside a sentence, and up to `count` of them at random."""
        era, _ = self._seeds(None)
        posts = self._rng.permutation(np.flatnonzero(era.allowed))[:_WORDS_SURVEYED]
        posts = posts[: era.corpus.about_posts("size", posts).cumsum().searchsorted(_WORDS_SURVEYED) + 2]
        pool = Pool(era, circles.one_circle(posts))
        seams = find_seams(pool, order, len(posts), _ANY_LENGTH)
        splices = splice(pool, seams, np.zeros(len(seams.left)), _ANY_LENGTH, twice=False)
        # Their number grows with the number of pairs of posts.
        scale = len(self._material.posts) * np.count_nonzero(era.allowed) / len(posts) ** 2
        sample = splices[self._rng.permutation(len(splices.length))[:count]]
        return scale * len(splices.length), sample.spans(pool)

    def _seeds(self, subject: Subject | None) -> tuple[Era, Array]:
        """Some random originals of a random era, all on the subject if there is one."""
        material = self._material
        posts = subject.posts if subject else material.posts
        era = material.era_of(self._rng.choice(posts))
        first, stop = posts.searchsorted([era.first_post, era.first_post + len(era.corpus)])
        return era, self._rng.choice(posts[first:stop], min(stop - first, _SEEDS), False) - era.first_post

    def _pool(self, era: Era, seeds: Array, order: int, subject: Subject | None, is_retry: bool) -> Pool:
        close = circles.one_circle(seeds) if subject else circles.by_subject(era, seeds, self._rng)
        parts = [circles.within_budget(era, close, _WORDS_READ)]
        if subject or is_retry:
            wider = circles.by_context(era, seeds[:_SEEDS_WIDENED], order, self._rng)
            parts.append(circles.within_budget(era, wider, _WORDS_WIDENED))
        return Pool(era, Rows.stack(parts), with_subject=len(parts[0]))

    def _wear(self, pool: Pool, splices: Splices) -> Array:
        """The cost of originals that were used lately or are boilerplate, and of overused words."""
        tiredness = self._material.tiredness(pool.post + pool.era.first_post)[pool.member[splices.starts]]
        excess = self._material.share_of_latest(pool.term) - pool.holders / len(pool.era.corpus)
        pets = Totals(pool, (np.maximum(excess, 0) * pool.has_content) ** 2)
        costs = _REST_COST * tiredness * (splices.starts < splices.stops)
        costs += _BOILERPLATE_COST * has_boilerplate(pool)[pool.member[splices.starts]]
        wear: Array = (costs + _PET_WORD_COST * pets.between(splices.starts, splices.stops)).sum(axis=1)
        return wear


def _keeping(pool: Pool, splices: Splices, subject: Subject) -> Array:
    """The splices with a use of the subject, whole, in one of their pieces."""
    use, is_held = look_up(subject.posts, pool.post + pool.era.first_post)
    starts, stops = pool.start + subject.starts[use], pool.start + subject.stops[use]
    members = pool.member[splices.starts]
    is_kept = is_held[members] & (splices.starts <= starts[members]) & (stops[members] <= splices.stops)
    return np.flatnonzero(is_kept.any(axis=1))


def _shortlist(pool: Pool, splices: Splices, scores: Array) -> Array:
    best = np.argsort(-scores)[: _SHORTLIST * _SHORTLISTED_PER_ORIGINAL]
    longest = (splices.stops[best] - splices.starts[best]).argmax(axis=1)
    turns = ranks(pool.post[pool.member[splices.starts[best, longest]]], -scores[best])
    shortlist: Array = best[np.argsort(turns >= _SHORTLISTED_PER_ORIGINAL, kind="stable")[:_SHORTLIST]]
    return shortlist
