"""Writes posts: asks a style for candidates, sends them through the filters, and knows when to give up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain as in_turn
from itertools import islice

import numpy as np

from bot.chain import Chain
from bot.compose.aims import take_after
from bot.compose.credits import fewest_spans
from bot.compose.filters import Filters
from bot.compose.material import Material
from bot.compose.reasons import explain_silence
from bot.compose.rules import History, Rules
from bot.compose.search import Search
from bot.compose.shelf import Shelf
from bot.compose.subjects import Subject, Subjects
from bot.compose.supply import splices_left, walks_left
from bot.compose.walks import walks, walks_through
from bot.compose.wear import Wear
from bot.models import Composition, Style

# An order is given up after this many fruitless searches, or walks, in a row.
_SEARCHES = 4
_WALKS = 600
_FEWEST_WALKS, _MOST_WALKS = 40, 4000
_SUBJECTS = 4


class Composer:
    def __init__(self, chain: Chain, rules: Rules, history: History, rng: np.random.Generator) -> None:
        self._chain = chain
        self._rules = rules
        self._history = history
        self._rng = rng
        self._material = Material(chain.corpus, rules)
        self._wear = Wear(
            self._material, history.used, int(rng.integers(1, 2**32)) if history.is_preview else 0
        )
        self._filters = Filters(self._material, rules, history)
        self._subjects = Subjects(self._material, rules, rng)
        self._search = Search(self._material, self._wear, rng)

    @property
    def dropped(self) -> Counter[str]:
        """How many candidates each filter has dropped."""
        return self._filters.dropped

    def write(self, count: int, *, style: Style, order: int, about: str = "") -> Iterator[Composition]:
        """Up to `count` new posts: on the words of `about` while there are any, then on related words."""
        with self._suspecting_damage():
            yield from islice(self._compose(count, style, order, self._leads(about)), count)

    def reply(
        self, message: str, *, style: Style, order: int, earlier: Sequence[str] = ()
    ) -> Composition | None:
        """A post on the message's most telling word, else on an earlier subject, else on anything."""
        with self._suspecting_damage():
            remembered = [word for subject in earlier for word in self._subjects.telling(subject)[:1]]
            leads = [*self._subjects.telling(message)[:_SUBJECTS], *remembered[:_SUBJECTS]]
            return next(self._compose(1, style, order, map(self._subjects.locate, leads)), None)

    def subjects(self, message: str) -> list[str]:
        """The known, unblocked words of a message, most telling first."""
        with self._suspecting_damage():
            return self._subjects.telling(message)[:_SUBJECTS]

    def check(self, text: str) -> str:
        """The name of the filter that drops a finished text, or ""."""
        with self._suspecting_damage():
            return self._filters.check(text)

    def why_not(self) -> str:
        """Why nothing could be written, and what would help."""
        return explain_silence(self._material, self.dropped)

    def posts_left(self, style: Style, order: int) -> int:
        """Roughly how many more posts there are at this order, or at the highest below it that has any."""
        if not len(self._material.posts):
            return 0
        trial = Filters(self._material, self._rules, self._history)
        orders = range(order, 0, -1)
        splices = (splices_left(self._search, trial, lower) for lower in orders if style == "best")
        others = (walks_left(self._material, trial, self._rng, lower) for lower in orders)
        with self._suspecting_damage():
            return next((round(float(f"{left:.2g}")) for left in in_turn(splices, others) if left > 0.5), 0)

    def _leads(self, about: str) -> Iterator[Subject]:
        if not about:
            return
        phrase = self._subjects.phrase(about)
        own = []
        for text in ([phrase] if phrase else []) + self._subjects.telling(about)[:_SUBJECTS]:
            own.append(self._subjects.locate(text))
            yield own[-1]
        for subject in own[:1]:
            yield from map(self._subjects.locate, self._subjects.related(subject))

    def _compose(
        self, count: int, style: Style, order: int, leads: Iterator[Subject]
    ) -> Iterator[Composition]:
        if not len(self._material.posts):
            return
        orders = range(order, 0, -1)
        for subject in in_turn((lead for lead in leads if len(lead.posts)), [None]):
            if style == "best":
                for lower in orders:
                    yield from self._splice(lower, subject)
            # The search for `best` leaves out walks that change originals often. They beat silence.
            for lower in orders:
                yield from self._walk(count, lower, subject)

    def _splice(self, order: int, subject: Subject | None) -> Iterator[Composition]:
        models = subject.posts if subject else self._material.posts
        shelf, failures = Shelf(self._filters, self._wear), 0
        while failures < _SEARCHES:
            # On a given subject there are too few candidates to turn any away for its length.
            aim = take_after(self._material, models, self._rng, any_length=bool(subject or failures))
            if subject or failures or shelf.is_low(aim):
                shelf.add(self._search.find(aim, order, subject, is_retry=failures > 0))
            written = shelf.take(aim)
            failures = 0 if written else failures + 1
            if written:
                yield written

    def _walk(self, count: int, order: int, subject: Subject | None) -> Iterator[Composition]:
        failures = 0
        while failures < _WALKS:
            size = min(max(2 * count, 3 * failures, _FEWEST_WALKS), _MOST_WALKS)
            if subject:
                places = self._material.corpus.starts(subject.posts) + subject.stops - 1
                found = walks_through(self._material, self._rng, self._rng.choice(places, size), order)
            else:
                found = walks(self._material, self._rng, size, order)
            candidates = fewest_spans(self._material, found)
            if len(candidates) < size:
                self.dropped["dead_end"] += size - len(candidates)
            failures += size
            for _, written in self._filters.passing(candidates):
                if not subject or subject.is_in(written.text):
                    failures, count = 0, count - 1
                    yield written

    @contextmanager
    def _suspecting_damage(self) -> Iterator[None]:
        """Large files are not checked when opened, so damage in one can first show as a wild index."""
        try:
            yield
        except (IndexError, ValueError, MemoryError):
            self._chain.verify()
            raise
