import numpy as np
import pytest

from bot.chain.arrays import Postings, count_below


@pytest.mark.parametrize("size", [0, 1, 50_000, 65_535, 65_536, 65_537, 100_001])
def test_counting_agrees_with_numpy_at_both_ends_and_among_equal_values(size):
    rng = np.random.default_rng(size)
    ordered = np.sort(rng.integers(10, 20_000, size, np.uint64))
    wanted = np.append(np.arange(20_020, dtype=np.uint64), np.uint64(2**64 - 1))
    assert np.array_equal(count_below(ordered, wanted), ordered.searchsorted(wanted))


def test_a_large_index_finds_every_place_of_each_code():
    rng = np.random.default_rng(0)
    codes = np.append(rng.integers(2**64, size=998, dtype=np.uint64), np.array([0, 2**64 - 1], np.uint64))
    seen = rng.integers(len(codes), size=80_000)
    index = Postings.build(codes[seen], np.arange(len(seen)))
    starts, counts = index.find(codes)
    assert np.array_equal(counts, np.bincount(seen))
    assert np.array_equal(seen[index.places(starts + counts - 1)], np.arange(len(codes)))
