"""The array shapes that the engine is made of: hashes, rows of unequal length, and sorted postings."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A posting is one 64-bit number: the top of a hash, then the place where it was seen.
PLACE_BITS = 22
CODE_BITS = 64 - PLACE_BITS
_PLACE_MASK = np.uint64((1 << PLACE_BITS) - 1)
_LARGE_ARRAY, _MANY_SEARCHES = 50_000, 200


def mix(values: Array) -> Array:
    """Spreads each bit of a 64-bit number over all of them (SplitMix64's finaliser). Zero stays zero."""
    mixed: Array = values ^ (values >> 30)
    mixed *= 0xBF58476D1CE4E5B9
    mixed ^= mixed >> 27
    mixed *= 0x94D049BB133111EB
    mixed ^= mixed >> 31
    return mixed


def letters_of(texts: Sequence[str]) -> "Rows":
    """A row of code points for each text."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return Rows.of_lengths(points, np.fromiter(map(len, texts), np.int64, len(texts)))


def spread(starts: Array, lengths: Array) -> Array:
    """The ranges `start, start + 1, ...` of the given lengths, one after another."""
    ends = lengths.cumsum()
    indices: Array = (starts - ends + lengths).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


def running_totals(values: Array) -> Array:
    """The sum before each value, and after the last."""
    totals = np.zeros(len(values) + 1, np.int64 if values.dtype.kind in "bi" else values.dtype)
    totals[1:] = values
    return totals.cumsum(out=totals)


def count_to_reach(sizes: Array, total: int) -> int:
    """How many of the first it takes to reach a total, or all of them."""
    return min(int(sizes.cumsum().searchsorted(total)) + 1, len(sizes))


def in_range(values: Array, allowed: range) -> Array:
    return (values >= allowed.start) & (values < allowed.stop)


def firsts(ordered: Array) -> Array:
    """Marks the first of each stretch of equal values."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(values: Array) -> Array:
    """Like `np.unique`, which is many times slower on 64-bit hashes."""
    ordered = np.sort(values)
    return ordered[firsts(ordered)]


def is_among(code_points: Array, marks: str) -> Array:
    """Like `np.isin`, which is many times slower for so few."""
    found: Array = np.logical_or.reduce([code_points == ord(mark) for mark in marks])
    return found


def pairs_within(groups: Array, reach: int) -> tuple[Array, Array]:
    """Each row of a sorted array with the next `reach` of its group, which wraps around."""
    is_first = firsts(groups)
    rows = np.flatnonzero(~(is_first & np.roll(is_first, -1)))
    bounds = np.append(np.flatnonzero(is_first[rows]), len(rows))
    sizes = np.diff(bounds)
    counts = np.minimum(sizes - 1, reach)
    partners = spread(rows + 1, counts.repeat(sizes))
    ends = (rows[bounds[:-1]] + sizes).repeat(sizes * counts)
    partners -= sizes.repeat(sizes * counts) * (partners >= ends)
    return rows.repeat(counts.repeat(sizes)), partners


def count_below(ordered: Array, wanted: Array) -> Array:
    """Like `searchsorted`. In a large array it is three times as quick, as all wait for memory together."""
    if len(ordered) < _LARGE_ARRAY or len(wanted) < _MANY_SEARCHES:
        return ordered.searchsorted(wanted)
    counts, span = np.zeros(len(wanted), np.int64), len(ordered) + 1
    while half := span // 2:
        counts += (ordered[half - 1 :].take(counts) < wanted) * half
        span -= half
    return counts


def look_up(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value is in a sorted array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    at = np.minimum(count_below(ordered, wanted), len(ordered) - 1)
    return at, ordered[at] == wanted


def ranks(groups: Array, values: Array) -> Array:
    """Each value's rank within its group, from 0 for the smallest. Groups are whole numbers."""
    # One sort of one number is several times quicker than `np.lexsort`.
    order = np.argsort(groups + (values - values.min(initial=0)) / (2 * np.abs(values).max(initial=0) + 1))
    places = np.arange(len(order))
    ranked = np.empty_like(order)
    ranked[order] = places - np.maximum.accumulate(places * firsts(groups[order]))
    return ranked


@dataclass(frozen=True)
class Columns:
    """Arrays of one length, with a row for each thing."""

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __add__(self, other: Self) -> Self:
        names = (column.name for column in fields(self))
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))


@dataclass(frozen=True)
class Tally:
    """How often hashes occur, by their top bits. It is quick to ask, and too high for a few in a hundred."""

    counts: Array

    @classmethod
    def of(cls, hashes: Sequence[Array], bits: int) -> Self:
        counts = np.zeros(1 << bits, np.int32)
        for part in hashes:
            counts += np.bincount((part >> 64 - bits).view(np.int64), minlength=len(counts))
        return cls(counts)

    def __getitem__(self, hashes: Array) -> Array:
        counts: Array = self.counts.take((hashes >> 65 - len(self.counts).bit_length()).view(np.int64))
        return counts


@dataclass(frozen=True)
class Rows:
    """Rows of unequal length: row `i` is `values[bounds[i]:bounds[i + 1]]`."""

    values: Array
    bounds: Array

    @classmethod
    def of_lengths(cls, values: Array, lengths: Array) -> Self:
        return cls(values, running_totals(lengths))

    @classmethod
    def grouped(cls, values: Array, owners: Array, count: int) -> Self:
        """From values that are already in the order of their rows."""
        return cls.of_lengths(values, np.bincount(owners, minlength=count))

    @classmethod
    def stack(cls, parts: Sequence["Rows"]) -> Self:
        values = np.concatenate([part.values for part in parts])
        return cls.of_lengths(values, np.concatenate([part.lengths() for part in parts]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def lengths(self) -> Array:
        return self.bounds[1:] - self.bounds[:-1]

    def owners(self) -> Array:
        """The row of each value."""
        return np.arange(len(self), dtype=np.int32).repeat(self.lengths())

    def columns(self) -> Array:
        """The place of each value in its row."""
        return spread(np.zeros(len(self), np.int64), self.lengths())

    def middles(self) -> Array:
        """Where the second half of each row starts."""
        middles: Array = (self.bounds[:-1] + self.bounds[1:]) // 2
        return middles

    def second_halves(self) -> Array:
        """Marks the values in the second half of their row."""
        return np.arange(len(self.values)) >= self.middles().repeat(self.lengths())

    def padded(self, width: int) -> Array:
        """The first values of each row, and zeros where it has no more."""
        columns = self.columns()
        table = np.zeros((len(self), width + 1), self.values.dtype)
        table[self.owners(), np.minimum(columns, width)] = self.values
        return table[:, :width]

    def sums(self) -> Array:
        at_bounds = running_totals(self.values).take(self.bounds)
        sums: Array = at_bounds[1:] - at_bounds[:-1]
        return sums

    def hashes(self) -> Array:
        """A 64-bit hash of each row, the same in every process. That of an empty row is zero."""
        placed = (self.columns() + 1).view(np.uint64) << 32
        placed += self.values
        return Rows(mix(placed), self.bounds).sums()

    def edges(self) -> tuple[Array, Array]:
        """The first and the last value of each row, or zero."""
        padded, is_filled = np.append(self.values, self.values.dtype.type(0)), self.lengths() > 0
        return padded[self.bounds[:-1]] * is_filled, padded[self.bounds[1:] - 1] * is_filled

    def take(self, rows: Array) -> "Rows":
        starts = self.bounds[rows]
        lengths = self.bounds[rows + 1] - starts
        return Rows.of_lengths(self.values.take(spread(starts, lengths)), lengths)

    def where(self, keep: Array) -> "Rows":
        """The same rows, with only the marked values."""
        kept = keep.nonzero()[0]
        return Rows(self.values.take(kept), kept.searchsorted(self.bounds))

    def lists(self) -> list[list[int]]:
        values, bounds = self.values.tolist(), self.bounds.tolist()
        return [values[bounds[row] : bounds[row + 1]] for row in range(len(self))]


@dataclass(frozen=True)
class Postings:
    """Where each code was seen, sorted by code.

    Only the top bits of a code are kept, so a look-up can return a stray place and never misses a true one.
    """

    entries: Array

    @classmethod
    def build(cls, codes: Array, places: Array) -> Self:
        entries = codes & ~_PLACE_MASK
        np.bitwise_or(entries, places, out=entries, dtype=np.uint64, casting="unsafe")
        entries.sort()
        return cls(entries[firsts(entries)])

    def find(self, codes: Array, bits: int = CODE_BITS) -> tuple[Array, Array]:
        """The first entry and the number of entries that agree with each code in its top bits."""
        rest = np.uint64((1 << 64 - bits) - 1)
        # No entry has the very last place, so none is missed by stopping below it.
        starts, stops = count_below(self.entries, np.concatenate([codes & ~rest, codes | rest])).reshape(
            2, -1
        )
        return starts, stops - starts

    @staticmethod
    def agree(codes: Array, hashes: Array) -> Array:
        """Whether each code is the top of its hash."""
        same: Array = codes == hashes & ~_PLACE_MASK
        return same

    def has(self, codes: Array, places: Array) -> Array:
        """Whether each code was seen at its place."""
        wanted = codes & ~_PLACE_MASK | places.view(np.uint64)
        return look_up(self.entries, wanted)[1]

    def places(self, indices: Array) -> Array:
        places: Array = self.entries.take(indices) & _PLACE_MASK
        return places.view(np.int64)

    def codes(self) -> Array:
        return self.entries & ~_PLACE_MASK
