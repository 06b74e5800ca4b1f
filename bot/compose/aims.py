"""What the next post should be like. It takes after originals, so that posts vary as the author's do."""

from dataclasses import dataclass

import numpy as np

from bot.chain.arrays import Array, Rows, look_up, mix
from bot.compose.copies import LONGEST_RUN, LONGEST_UNSPACED_RUN
from bot.compose.material import Material

ANY_LENGTH = range(1, 100)
_MODELS = 16
# In words. A shorter post has no room for parts that each say something. In a longer one the copy
# check leaves so few places for the seams that most break the grammar.
_SHORTEST_TARGET, _LONGEST_TARGET = 10, 32
# A little longer than the author's, to leave room for the words that both originals share.
_STRETCH = 1.3
_LEEWAY = 1.25
_LENGTH_COST = 6.0
# What a repeated word is worth, in a post whose model repeats one and in any other.
_ECHO_WANTED, _ECHO_UNWANTED = 1.0, -5.5
# A long post repeats some common word by chance anyway.
_ECHO_IN_LONG_POST = -2.0


@dataclass(frozen=True)
class Aim:
    target: int
    lengths: range
    # A second seam is a second chance to go wrong, so only a post too long for one gets it.
    twice: bool
    echo: float

    def fit(self, lengths: Array) -> Array:
        merit: Array = -_LENGTH_COST * np.abs(np.log(lengths / self.target))
        return merit


def take_after(material: Material, posts: Array, rng: np.random.Generator, *, any_length: bool) -> Aim:
    """One of these posts sets the length. Another, of that length, decides whether a word may come twice."""
    corpus, models = material.corpus, rng.choice(posts, _MODELS)
    sizes = corpus.about_posts("size", models)
    run = LONGEST_UNSPACED_RUN if corpus.about_posts("unspaced", models[:1])[0] else LONGEST_RUN
    # Where a word is one character, the copy check allows longer pieces.
    target = min(max(round(_STRETCH * sizes[0]), _SHORTEST_TARGET), _LONGEST_TARGET * run // LONGEST_RUN)
    near, twice = range(round(target / _LEEWAY), round(target * _LEEWAY) + 1), target > 1.5 * run
    model = models[np.abs(sizes - target).argmin(keepdims=True)]
    era, places = material.era_of(model[0]), corpus.places_of(model)
    terms = Rows(corpus.about_places("term", places.values), places.bounds)
    is_wanted = echoes(terms, era.has_content(era.corpus.holding(terms.values).counts))[0]
    echo = (_ECHO_WANTED if is_wanted else _ECHO_UNWANTED) + _ECHO_IN_LONG_POST * twice
    return Aim(target, ANY_LENGTH if any_length else near, twice, echo)


def echoes(terms: Rows, has_content: Array) -> Array:
    """Whether a content word of each row's first half comes again in its second."""
    owners, is_late = terms.owners(), terms.second_halves()
    codes = mix(terms.values + owners.astype(np.uint64))
    _, comes_again = look_up(np.sort(codes[has_content & ~is_late]), codes[is_late])
    return np.bincount(owners[is_late], comes_again, len(terms)) > 0
