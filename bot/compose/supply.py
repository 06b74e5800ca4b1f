"""Estimates how many different posts are left, from a sample. The filters given here must be spare ones."""

from collections import Counter

import numpy as np

from bot.compose.credits import fewest_spans
from bot.compose.filters import Filters
from bot.compose.material import Candidate, Material
from bot.compose.search import Search
from bot.compose.walks import walks

_WALKS = 1000
# Each one that passes costs a question to the history.
_TRIED = 80


def splices_left(search: Search, filters: Filters, order: int) -> float:
    total, sample = search.survey(order, _TRIED)
    return total * _passing_share(filters, sample)


def walks_left(material: Material, filters: Filters, rng: np.random.Generator, order: int) -> float:
    """Chao's estimate, from how many walks came up once and twice. It errs on the low side."""
    seen = Counter(map(tuple, fewest_spans(material, walks(material, rng, _WALKS, order))))
    remixes = [list(spans) for spans in seen if len(spans) > 1]
    times = Counter(seen[tuple(spans)] for spans in remixes)
    total = len(remixes) + times[1] * (times[1] - 1) / (2 * (times[2] + 1))
    return total * _passing_share(filters, [remixes[row] for row in rng.permutation(len(remixes))[:_TRIED]])


def _passing_share(filters: Filters, sample: list[Candidate]) -> float:
    return sum(1 for _ in filters.passing(sample)) / max(len(sample), 1)
