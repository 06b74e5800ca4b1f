"""Makes whole posts out of seams: an opening, an ending, and in a long post a middle."""

from dataclasses import dataclass

import numpy as np

from bot.chain.arrays import Array, Columns, Rows, in_range, ranks, spread
from bot.compose.copies import RUN_PERCENT
from bot.compose.pool import Pool
from bot.compose.seams import Seams

# How many openings and endings each place of a middle is tried with.
_TRIED_PER_PLACE = 2


@dataclass(frozen=True)
class Splices(Columns):
    # Three stretches of the pool's tokens each. With one seam, the middle one is empty.
    starts: Array
    stops: Array
    # That of its weaker seam.
    merit: Array
    # In words.
    length: Array
    longest_run: Array

    def pieces(self, pool: Pool) -> Array:
        """For each piece of each: its post in the corpus, and its start and stop in that post."""
        members = pool.member[self.starts]
        posts, origins = pool.post[members] + pool.era.first_post, pool.start[members]
        return np.stack([posts, self.starts - origins, self.stops - origins], axis=2)

    def tokens(self) -> Rows:
        sizes = self.stops - self.starts
        return Rows.of_lengths(spread(self.starts.ravel(), sizes.ravel()), sizes.sum(axis=1))


def can_serve(pool: Pool, lengths: range, head: Array, tail: Array, *, twice: bool) -> Array:
    """From the words before and after them, a rough guess at the seams that `splice` will keep."""
    run = pool.longest_run.max(initial=0)
    if twice:
        return np.asarray(np.minimum(head, tail) <= run)
    longest = np.maximum(head, tail)
    return np.asarray(_suits(head + tail, longest, lengths) & (longest <= run))


def splice(pool: Pool, seams: Seams, merit: Array, lengths: range, *, twice: bool) -> Splices:
    """The seams, alone or also in pairs, that give these lengths and no run long enough to be a copy."""
    left, right = pool.member[seams.left], pool.member[seams.right]
    head, tail = pool.before[seams.left], pool.after[seams.right]
    can_open, can_end = head <= pool.longest_run[left], seams.shared + tail <= pool.longest_run[right]
    first = last = np.flatnonzero(can_open & can_end)
    if twice:
        openings, endings = _best_at(seams.right, can_open, merit), _best_at(seams.left, can_end, merit)
        endings = endings[left[endings].argsort()]
        partners = Rows.grouped(endings, left[endings], len(pool.post)).take(right[openings])
        openings, endings = openings.repeat(partners.lengths()), partners.values
        middle = head[endings] - pool.before[seams.right[openings]]
        fits = (middle > seams.shared[endings]) & (left[openings] != right[endings])
        fits &= seams.shared[openings] + middle <= pool.longest_run[left[endings]]
        first, last = np.append(first, openings[fits]), np.append(last, endings[fits])

    middle = (head[last] - pool.before[seams.right[first]]) * (first != last)
    length = head[first] + middle + tail[last]
    longest = np.maximum(np.maximum(head[first], seams.shared[first] + middle), (seams.shared + tail)[last])
    kept = np.flatnonzero(_suits(length, longest, lengths))
    first, last = first[kept], last[kept]
    middle_stop = np.where(first == last, seams.right[first], seams.left[last])
    return Splices(
        starts=np.stack([pool.start[left[first]], seams.right[first], seams.right[last]], axis=1),
        stops=np.stack([seams.left[first], middle_stop, pool.end[right[last]]], axis=1),
        merit=np.minimum(merit[first], merit[last]),
        length=length[kept],
        longest_run=longest[kept],
    )


def _suits(length: Array, longest_run: Array, lengths: range) -> Array:
    return (100 * longest_run <= RUN_PERCENT * length) & in_range(length, lengths)


def _best_at(places: Array, is_possible: Array, merit: Array) -> Array:
    rows = np.flatnonzero(is_possible)
    best: Array = rows[ranks(places[rows], -merit[rows]) < _TRIED_PER_PLACE]
    return best
