"""A batch of posts with its indexes. Once built, a segment never changes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bot.chain import codes
from bot.chain.arrays import PLACE_BITS, Array, Postings, Rows
from bot.chain.batch import Batch, Table
from bot.chain.topics import DIMENSIONS, Topics

# A hole counts as this many words, which makes any stretch that holds one too long to use.
ACROSS_A_HOLE = 500


@dataclass(frozen=True, eq=False)
class Segment:
    batch: Batch
    # Context -> the places of the tokens that followed it. This is the Markov chain.
    contexts: Postings
    # Word or term -> posts, phrase -> posts, and an original's number -> its post.
    holders: Postings
    phrases: Postings
    numbers: Postings
    # Per post, the signatures "words", "pairs", "terms" and "terms_again".
    signatures: Table
    # Per token: its "post", and its "distance" in words from the start of the segment.
    places: Table
    topics: Topics
    # Per post, its direction among the topics.
    directions: Array

    @classmethod
    def build(cls, batch: Batch) -> Self:
        posts = np.arange(len(batch))
        words = batch.words_of(posts)
        phrases = codes.phrases(words)
        terms = batch.terms_of(batch.tokens)
        signed = {"words": words, "pairs": codes.pairs(words), "terms": terms}
        signed["terms_again"] = Rows(codes.for_second_signature(terms.values), terms.bounds)
        holders = _index_holders(batch, words)
        topics = Topics.learn(holders, len(batch))
        return cls(
            batch,
            contexts=_index_contexts(batch),
            holders=holders,
            phrases=Postings.build(phrases.values, phrases.owners()),
            numbers=Postings.build(number_codes(batch.posts["number"]), posts),
            signatures={name: codes.signatures(hashes) for name, hashes in signed.items()},
            places={"post": batch.tokens.owners(), "distance": _distances(batch)},
            topics=topics,
            directions=topics.of(terms),
        )

    @property
    def size(self) -> int:
        return len(self.batch.tokens.values)

    def arrays(self) -> Table:
        batch = self.batch
        tables = {"posts": batch.posts, "vocabulary": batch.vocabulary}
        tables |= {"signatures": self.signatures, "places": self.places}
        tables["topics"] = {"codes": self.topics.codes, "vectors": self.topics.vectors.ravel()}
        tables["topics"]["directions"] = self.directions.ravel()
        tables |= {name: vars(getattr(batch, name)) for name in ("tokens", "spellings", "words")}
        tables |= {name: vars(getattr(self, name)) for name in ("contexts", "holders", "phrases", "numbers")}
        return {f"{name}.{part}": array for name, table in tables.items() for part, array in table.items()}

    @classmethod
    def from_arrays(cls, arrays: Table) -> Self:
        tables: dict[str, Table] = {}
        for label, array in arrays.items():
            name, part = label.split(".")
            tables.setdefault(name, {})[part] = array
        rows = {name: Rows(**tables[name]) for name in ("tokens", "spellings", "words")}
        indexes = {name: Postings(**tables[name]) for name in ("contexts", "holders", "phrases", "numbers")}
        batch = Batch(posts=tables["posts"], vocabulary=tables["vocabulary"], **rows)
        vectors, directions = (
            tables["topics"][name].reshape(-1, DIMENSIONS) for name in ("vectors", "directions")
        )
        return cls(
            batch,
            signatures=tables["signatures"],
            places=tables["places"],
            topics=Topics(tables["topics"]["codes"], vectors),
            directions=directions,
            **indexes,
        )


def number_codes(numbers: Array) -> Array:
    return numbers.astype(np.uint64) << PLACE_BITS


def _distances(batch: Batch) -> Array:
    steps = np.where(batch.vocabulary["key"] == codes.HOLE_KEY, ACROSS_A_HOLE, batch.words.lengths())
    taken = steps.astype(np.int32)[batch.tokens.values]
    distances: Array = taken.cumsum(dtype=np.int32) - taken
    return distances


def _index_contexts(batch: Batch) -> Postings:
    keys = batch.vocabulary["key"][batch.tokens.values]
    drawn = batch.posts["remixable"].repeat(batch.tokens.lengths()) & (keys != codes.HOLE_KEY)
    contexts, _ = codes.context_codes(codes.keys_before(keys))
    return Postings.build(contexts[drawn], np.flatnonzero(drawn))


def _index_holders(batch: Batch, words: Rows) -> Postings:
    # The term of a one-word token is that word, so only longer tokens add anything.
    compounds = batch.tokens.where((batch.words.lengths() > 1)[batch.tokens.values])
    return Postings.build(
        np.concatenate([words.values, batch.vocabulary["term"][compounds.values]]),
        np.concatenate([words.owners(), compounds.owners()]),
    )
