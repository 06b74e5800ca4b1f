"""Recognises check-ins, badges and scores: posts made mostly of phrases that many other posts have too."""

import numpy as np

from bot.chain import codes
from bot.chain.arrays import Array, Rows, distinct, firsts
from bot.chain.corpus import Corpus, Hits

# A phrase is a stock phrase once this many posts hold it.
STOCK = 10
_STOCK_SHARE = 0.6
_PHRASES_AT_ONCE = 100_000


def reassess(corpus: Corpus, changed: Array) -> Array:
    """Marks the automated posts, given that the `changed` ones were just added or just forgotten.

    The result depends only on which posts are remembered, not on the order in which they came.
    """
    suspects = [np.zeros(0, np.int64)]
    is_changed = np.zeros(len(corpus), bool)
    is_changed[changed] = ~corpus.about_posts("uncut", changed)
    for segment, _, local in corpus.by_segment(changed):
        is_whole = len(local) == len(segment.batch)
        touched = (
            segment.phrases.codes()
            if is_whole
            else np.sort(codes.phrases(segment.batch.words_of(local)).values)
        )
        touched = touched[firsts(touched)]
        for start in range(0, len(touched), _PHRASES_AT_ONCE):
            suspects.append(_affected(corpus, touched[start : start + _PHRASES_AT_ONCE], is_changed))

    posts = distinct(np.concatenate(suspects))
    automated = corpus.automated.copy()
    for segment, chosen, local in corpus.by_segment(posts):
        automated[posts[chosen]] = _is_automated(corpus, segment.batch.words_of(local))
    return automated


def _affected(corpus: Corpus, phrases: Array, is_changed: Array) -> Array:
    """The changed posts with a stock phrase, and all posts with a phrase that became or ceased to be one."""
    hits = corpus.saying(phrases)
    frequent = np.flatnonzero(hits.counts >= STOCK)
    owners, posts = hits.every(frequent)
    now = corpus.remembered[posts]
    was_stock, is_stock = (
        np.bincount(owners[remembered], minlength=len(frequent)) >= STOCK
        for remembered in (now ^ is_changed[posts], now)
    )
    affected: Array = posts[(was_stock != is_stock)[owners] | is_stock[owners] & is_changed[posts]]
    return affected


def _is_automated(corpus: Corpus, words: Rows) -> Array:
    phrases = codes.phrases(words)
    unique, inverse = np.unique(phrases.values, return_inverse=True)
    stock = Rows(phrases.columns(), phrases.bounds).where(_is_stock(corpus, corpus.saying(unique))[inverse])
    columns = stock.values
    # Each stock phrase covers the words that the one before it did not. The first one starts a word early.
    fresh = np.minimum(np.diff(columns, prepend=0), codes.PHRASE_WORDS)
    opening = firsts(stock.owners())
    fresh[opening] = codes.PHRASE_WORDS - (columns[opening] == 0)
    return Rows(fresh, stock.bounds).sums() >= _STOCK_SHARE * words.lengths()


def _is_stock(corpus: Corpus, hits: Hits) -> Array:
    frequent = np.flatnonzero(hits.counts >= STOCK)
    owners, posts = hits.every(frequent)
    return np.bincount(frequent[owners[corpus.remembered[posts]]], minlength=len(hits.counts)) >= STOCK
