"""Finds the originals that are on the same subject as others, by the rare words that they share."""

import numpy as np

from bot.chain.arrays import Array, firsts, look_up, ranks, spread
from bot.chain.corpus import Corpus
from bot.compose.material import Material

# A word in more posts than this share of all, or than this number, says little about a subject.
_TELLING_SHARE, _TELLING_POSTS = 0.08, 250
_KIN_EACH = 12


def is_telling(corpus: Corpus, holders: Array) -> Array:
    """For words in this many posts: whether they are rare, yet link a post to another."""
    return (holders > 1) & (holders <= min(max(_TELLING_SHARE * len(corpus), 5), _TELLING_POSTS))


def rarity(corpus: Corpus, holders: Array) -> Array:
    weights: Array = np.log(len(corpus) / np.maximum(holders, 1)) * (holders > 0)
    return weights


class Kinship:
    """Between each of some posts, known by their row, and all others."""

    def __init__(self, material: Material, posts: Array) -> None:
        corpus = material.corpus
        starts, ends = corpus.starts(posts), corpus.ends(posts)
        rows = np.arange(len(posts)).repeat(ends - starts)
        terms = corpus.about_places("term", spread(starts, ends - starts))
        _, once = np.unique(terms + rows.astype(np.uint64), return_index=True)
        hits = corpus.holding(terms[once])
        telling = np.flatnonzero(is_telling(corpus, hits.counts))
        rows, holders = rows[once[telling]], hits.counts[telling]
        found, others = hits.every(telling)

        # A subject is as tired as its originals are. This keeps a favourite one from coming up all the time.
        word_tiredness = np.bincount(found, material.tiredness(others), len(rows)) / (holders + 5)
        self.tiredness = np.zeros(len(posts))
        np.maximum.at(self.tiredness, rows, word_tiredness)

        # Sorting one packed number is several times quicker than sorting by a key.
        packed = np.sort((rows[found] << 32 | others) << 16 | holders[found])
        first = np.flatnonzero(firsts(packed >> 16))
        self._pairs = packed[first] >> 16
        self._strengths = np.add.reduceat(
            rarity(corpus, np.arange(_TELLING_POSTS + 1))[packed & 0xFFFF], first
        )

    def strength(self, rows: Array, others: Array) -> Array:
        """The summed rarity of the telling words in both posts."""
        at, is_kin = look_up(self._pairs, rows << 32 | others)
        strengths = np.zeros(len(rows))
        strengths[is_kin] = self._strengths[at[is_kin]]
        return strengths

    def closest(self) -> tuple[Array, Array]:
        """A few of the closest kin of each post: its row, and the other post."""
        rows = self._pairs >> 32
        pairs = self._pairs[ranks(rows, -self._strengths) < _KIN_EACH]
        return pairs >> 32, pairs & 0xFFFFFFFF
