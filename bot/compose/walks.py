"""The plain Markov chain, many walks at a time.

Choosing evenly among the places that follow a context, and taking the token there, draws each word in
proportion to how often it followed. A walk is the list of places that it took its tokens from.
"""

import numpy as np

from bot.chain.arrays import Array, Rows
from bot.chain.batch import BOUNDARY
from bot.compose.material import Material

# A walk that is still going after this many tokens is looping.
_LONGEST_WALK = 200
_STUCK = -1


def walks(material: Material, rng: np.random.Generator, count: int, order: int) -> Rows:
    """Whole walks from the start marker to the end marker. Those that stick or loop are empty."""
    found, finished = _wander(material, rng, np.full((count, order), BOUNDARY, np.uint64), backward=False)
    return found.where(finished[found.owners()])


def walks_through(material: Material, rng: np.random.Generator, places: Array, order: int) -> Rows:
    """For each place, a walk that passes through it: back to a start and on to an end."""
    corpus = material.corpus
    window = places[:, None] - np.arange(order)
    inside = window >= corpus.starts(corpus.posts_at(places))[:, None]
    contexts = corpus.about_places("key", window) * inside

    after, ended = _wander(material, rng, contexts, backward=False)
    before, started = _wander(material, rng, contexts, backward=True)
    rows, columns = np.nonzero(inside)
    owners = np.concatenate([before.owners(), rows, after.owners()])
    steps = np.concatenate([-order - before.columns(), -columns, 1 + after.columns()])
    ordered = np.lexsort((steps, owners))
    ordered = ordered[(started & ended)[owners[ordered]]]
    values = np.concatenate([before.values, window[inside], after.values])
    return Rows.grouped(values[ordered], owners[ordered], len(places))


def _wander(
    material: Material, rng: np.random.Generator, contexts: Array, backward: bool
) -> tuple[Rows, Array]:
    """Goes on from each context, latest key first, to a boundary. Also tells which walks got there."""
    corpus = material.corpus
    count, order = contexts.shape
    finished = contexts[:, -1] == BOUNDARY if backward else np.zeros(count, bool)
    going = np.flatnonzero(~finished)
    contexts = contexts[going]
    taken = np.full((count, _LONGEST_WALK), _STUCK)
    for step in range(_LONGEST_WALK):
        if not len(going):
            break
        drawn = _draw(material, rng, contexts)
        # Any place that follows the context also shows a word that came before it.
        places = drawn - order - 1 if backward else drawn
        keys = corpus.about_places("key", places)
        finished[going] = (drawn != _STUCK) & (keys == BOUNDARY)
        on = (drawn != _STUCK) & (keys != BOUNDARY)
        going, keys, contexts = going[on], keys[on, None], contexts[on]
        taken[going, step] = places[on]
        contexts = np.hstack([contexts[:, 1:], keys] if backward else [keys, contexts[:, :-1]])
    return Rows.of_lengths(taken[taken != _STUCK], (taken != _STUCK).sum(axis=1)), finished


def _draw(material: Material, rng: np.random.Generator, contexts: Array) -> Array:
    """For each context, one of the allowed places that follow it, all equally likely."""
    corpus = material.corpus
    hits = corpus.after(contexts)
    drawn = np.full(len(contexts), _STUCK)

    def settle(rows: Array, places: Array) -> Array:
        fit = corpus.follows(places, contexts[rows]) & material.allowed[corpus.posts_at(places)]
        drawn[rows[fit]] = places[fit]
        return np.flatnonzero((drawn == _STUCK) & (hits.counts > 0))

    # Nearly every hit is a true one, so guess first. Throwing wrong guesses away keeps the odds exact.
    waiting = np.flatnonzero(hits.counts)
    for tries in (1, 8, 64):
        rows = waiting.repeat(tries)
        waiting = settle(rows, hits.pick(rows, rng.integers(hits.counts[rows])))
        if not len(waiting):
            return drawn
    for row in waiting:
        _, places = hits.every(np.array([row]))
        settle(np.full(len(places), row), rng.permutation(places))
    return drawn
