"""All segments seen as one, at one moment. Posts and token places are numbered straight through them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from bot.chain import codes
from bot.chain.arrays import CODE_BITS, Array, Postings, Rows, Tally, spread
from bot.chain.batch import BOUNDARY, FULL
from bot.chain.segment import Segment, number_codes
from bot.chain.topics import DIMENSIONS, Topics

# When nearly everything fits a template, that is the author's voice and nothing is left out for it.
_MOSTLY_AUTOMATED = 0.8

Item = TypeVar("Item")


class Hits:
    """The result of looking up many codes in every segment. Nothing is read until it is asked for."""

    def __init__(self, indexes: Sequence[Postings], offsets: Array, wanted: Array, bits: int = CODE_BITS):
        self._indexes, self._offsets = indexes, offsets
        self._starts = np.empty((len(indexes), len(wanted)), np.int64)
        self._counts = np.empty_like(self._starts)
        # Searches in sorted order find most of what they need in the processor's cache.
        order = wanted.argsort()
        wanted = wanted[order]
        for row, index in enumerate(indexes):
            self._starts[row, order], self._counts[row, order] = index.find(wanted, bits)
        self.counts: Array = self._counts.sum(axis=0)

    def pick(self, queries: Array, nth: Array) -> Array:
        """The nth hit of each query."""
        if len(self._indexes) == 1:
            return self._indexes[0].places(self._starts[0].take(queries) + nth)
        found = np.empty(len(queries), np.int64)
        for row, index in enumerate(self._indexes):
            counts = self._counts[row][queries]
            here = np.flatnonzero((nth >= 0) & (nth < counts))
            found[here] = index.places(self._starts[row][queries[here]] + nth[here]) + self._offsets[row]
            nth = nth - counts
        return found

    def sample(self, queries: Array, limit: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Like `every`, but of a query with more hits only `limit`, evenly spaced."""
        counts = self.counts[queries]
        taken = np.minimum(counts, limit)
        steps = spread(rng.random(len(queries)) * 0.999, taken) * np.maximum(counts / limit, 1).repeat(taken)
        return np.arange(len(queries)).repeat(taken), self.pick(queries.repeat(taken), steps.astype(np.int64))

    def every(self, queries: Array | None = None) -> tuple[Array, Array]:
        """All hits of the queries, in no order: which of them each belongs to, and its place."""
        owners, places = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for _, offset, counts, local in self.by_segment(queries):
            owners.append(np.arange(len(counts)).repeat(counts))
            places.append(local + offset)
        return np.concatenate(owners), np.concatenate(places)

    def by_segment(self, queries: Array | None) -> Iterator[tuple[int, int, Array, Array]]:
        """Per segment: its row, where its numbering starts, each query's count, and the hits within it."""
        chosen = slice(None) if queries is None else queries
        for row, index in enumerate(self._indexes):
            counts = self._counts[row][chosen]
            yield row, self._offsets[row], counts, index.places(spread(self._starts[row][chosen], counts))


def _no_posts() -> Array:
    return np.zeros(0, bool)


@dataclass(frozen=True, eq=False)
class Corpus:
    segments: tuple[Segment, ...] = ()
    # Per post. A forgotten post stays in its segment until that is rewritten.
    forgotten: Array = field(default_factory=_no_posts)
    automated: Array = field(default_factory=_no_posts)

    def __len__(self) -> int:
        return len(self.forgotten)

    @cached_property
    def first_posts(self) -> Array:
        return np.cumsum([0] + [len(segment.batch) for segment in self.segments])

    @cached_property
    def first_places(self) -> Array:
        return np.cumsum([0] + [segment.size for segment in self.segments])

    @cached_property
    def usable(self) -> Array:
        """Marks the posts that may be remixed."""
        whole: Array = self.column("remixable") & ~self.forgotten
        personal: Array = whole & ~self.automated
        is_voice = np.count_nonzero(personal) <= (1 - _MOSTLY_AUTOMATED) * np.count_nonzero(whole)
        return whole if is_voice else personal

    @cached_property
    def remembered(self) -> Array:
        """Marks one post for each original that has not been forgotten."""
        return ~(self.forgotten | self.column("uncut"))

    @cached_property
    def eras(self) -> list[tuple[int, "Corpus"]]:
        """Stretches of about one full segment, each with its first post. Most corpora are a single one."""
        rows = [0]
        for row, place in enumerate(self.first_places):
            if min(place - self.first_places[rows[-1]], self.first_places[-1] - place) >= FULL // 2:
                rows.append(row)
        eras = []
        for first, stop in pairwise([*rows, len(self.segments)]):
            posts = slice(*self.first_posts[[first, stop]].tolist())
            era = Corpus(self.segments[first:stop], self.forgotten[posts], self.automated[posts])
            eras.append((posts.start, era))
        return eras

    @property
    def topics(self) -> Topics:
        """Each segment's vectors have their own directions, so the largest one's serve for all."""
        return max(self.segments, key=lambda segment: segment.size).topics

    def directions(self, posts: Array) -> Array:
        """Where each post points among `topics`."""
        topics, found = self.topics, np.empty((len(posts), DIMENSIONS), np.int8)
        for segment, chosen, local in self.by_segment(posts):
            if segment.topics is topics:
                found[chosen] = segment.directions.take(local, axis=0)
            else:
                found[chosen] = topics.of(segment.batch.terms_of(segment.batch.tokens.take(local)))
        return found

    def column(self, name: str) -> Array:
        """One fact about every post."""
        return np.concatenate([segment.batch.posts[name] for segment in self.segments] or [_no_posts()])

    def about_posts(self, name: str, posts: Array) -> Array:
        return self._gather(posts, self.first_posts, lambda s, local, _: s.batch.posts[name].take(local))

    def about_places(self, name: str, places: Array) -> Array:
        """One fact about the token at each place. What lies before the first post is a boundary too."""
        return self.facts([name], np.maximum(places, -1).ravel())[0].reshape(places.shape)

    def facts(self, names: Sequence[str], places: Array) -> list[Array]:
        def read(segment: Segment, local: Array) -> list[Array]:
            tokens = segment.batch.tokens.values.take(local).astype(np.intp)
            return [segment.batch.vocabulary[name].take(tokens) for name in names]

        if len(self.segments) == 1:
            return read(self.segments[0], places)
        results = [np.empty(len(places), self.segments[0].batch.vocabulary[name].dtype) for name in names]
        for row, chosen, local in self._split(places, self.first_places):
            for result, values in zip(results, read(self.segments[row], local), strict=True):
                result[chosen] = values
        return results

    def distances(self, places: Array) -> Array:
        """Their difference, for two places in one post, is the number of words from one up to the other."""
        return self._gather(places, self.first_places, lambda s, local, _: s.places["distance"].take(local))

    def signatures(self, name: str, posts: Array) -> Array:
        return self._gather(posts, self.first_posts, lambda s, local, _: s.signatures[name].take(local))

    def posts_at(self, places: Array) -> Array:
        def read(segment: Segment, local: Array, row: int) -> Array:
            posts: Array = segment.places["post"][local] + self.first_posts[row]
            return posts

        return self._gather(places, self.first_places, read)

    def starts(self, posts: Array) -> Array:
        """The place of each post's first token."""
        return self._bounds(posts, 0)

    def ends(self, posts: Array) -> Array:
        """The place of the empty token that ends each post."""
        return self._bounds(posts, 1) - 1

    def places_of(self, posts: Array) -> Rows:
        """For each post, the places of its tokens and of the empty one that ends it."""
        starts = self.starts(posts)
        lengths = self.ends(posts) + 1 - starts
        return Rows.of_lengths(spread(starts, lengths), lengths)

    def tokens_of(self, posts: Array) -> list[list[str]]:
        return self._collect(posts, lambda segment, local: segment.batch.tokens_of(local))

    def words_of(self, posts: Array) -> list[list[int]]:
        return self._collect(posts, lambda segment, local: segment.batch.words_of(local).lists())

    def after(self, contexts: Array) -> Hits:
        """The places that may follow each row of keys, latest key first. `follows` tells for sure."""
        wanted, bits = codes.context_codes(list(contexts.T))
        return Hits([segment.contexts for segment in self.segments], self.first_places, wanted, bits)

    def follows(self, places: Array, contexts: Array) -> Array:
        """Whether each place comes right after its row of keys, latest key first."""
        same = self.about_places("key", places[:, None] - np.arange(1, contexts.shape[1] + 1)) == contexts
        same[:, 1:] |= contexts[:, :-1] == BOUNDARY
        return np.asarray(same.all(axis=1))

    def holding(self, words: Array) -> Hits:
        """The posts that hold each word or term, forgotten ones too."""
        return Hits([segment.holders for segment in self.segments], self.first_posts, words)

    def popularity(self, terms: Array) -> Array:
        """About how many posts hold each term, far quicker than `holding`."""
        counts: Array = self._popularity[terms] * (terms != 0)
        return counts

    def holders_among(self, groups: Rows, asked: Array, terms: Array) -> tuple[Array, Array]:
        """Seeks each term in the group of posts that it asks for. Gives each find's term, and its post."""
        signatures = Rows(self.signatures("terms", groups.values), groups.bounds).take(asked)
        lengths = signatures.lengths()
        possible = np.flatnonzero(signatures.values & codes.signature_bits(terms).repeat(lengths) != 0)
        rows = signatures.owners().take(possible)
        posts = groups.values.take(possible + (groups.bounds[asked] - signatures.bounds[:-1]).take(rows))
        bits = codes.signature_bits(codes.for_second_signature(terms)).take(rows)
        likely = np.flatnonzero(self.signatures("terms_again", posts) & bits != 0)
        rows, posts, is_held = rows[likely], posts[likely], np.empty(len(likely), bool)
        for segment, chosen, local in self.by_segment(posts):
            is_held[chosen] = segment.holders.has(terms.take(rows[chosen]), local)
        return rows[is_held], posts[is_held]

    def saying(self, phrases: Array) -> Hits:
        """The posts that hold each phrase, forgotten ones too."""
        return Hits([segment.phrases for segment in self.segments], self.first_posts, phrases)

    def numbered(self, numbers: Sequence[int] | Array) -> tuple[Array, Array]:
        """Which of these originals are known, and their posts."""
        wanted = number_codes(np.asarray(numbers, np.int64))
        known, posts = Hits([segment.numbers for segment in self.segments], self.first_posts, wanted).every()
        kept = ~self.forgotten[posts]
        return known[kept], posts[kept]

    def by_segment(self, posts: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """Each segment with some of these posts: which of them, and their rows in it."""
        for row, chosen, local in self._split(posts, self.first_posts):
            yield self.segments[row], np.arange(len(posts))[chosen], local

    @cached_property
    def _popularity(self) -> Tally:
        vocabulary = max(len(segment.batch.spellings) for segment in self.segments)
        bits = max(vocabulary.bit_length() + 2, 14)
        return Tally.of([segment.holders.entries for segment in self.segments], bits)

    def _bounds(self, posts: Array, side: int) -> Array:
        def read(segment: Segment, local: Array, row: int) -> Array:
            places: Array = segment.batch.tokens.bounds[local + side] + self.first_places[row]
            return places

        return self._gather(posts, self.first_posts, read)

    def _split(self, indices: Array, offsets: Array) -> Iterator[tuple[int, Array | slice, Array]]:
        if len(self.segments) == 1:
            yield 0, slice(None), indices
            return
        rows = offsets[1:].searchsorted(indices, "right").astype(np.int16)
        order = rows.argsort(kind="stable")
        bounds = rows[order].searchsorted(np.arange(len(self.segments) + 1, dtype=np.int16)).tolist()
        for row, (start, stop) in enumerate(pairwise(bounds)):
            if start < stop:
                yield row, order[start:stop], indices[order[start:stop]] - offsets[row]

    def _gather(self, indices: Array, offsets: Array, read: Callable[[Segment, Array, int], Array]) -> Array:
        if len(self.segments) == 1:
            return read(self.segments[0], indices, 0)
        result = np.empty(len(indices), read(self.segments[0], indices[:0], 0).dtype)
        for row, chosen, local in self._split(indices, offsets):
            result[chosen] = read(self.segments[row], local, row)
        return result

    def _collect(self, posts: Array, read: Callable[[Segment, Array], list[list[Item]]]) -> list[list[Item]]:
        result: list[list[Item]] = [[]] * len(posts)
        for segment, chosen, local in self.by_segment(posts):
            for index, item in zip(chosen.tolist(), read(segment, local), strict=True):
                result[index] = item
        return result
