"""Turns posts into arrays of token numbers, with a vocabulary of their own."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from bot.chain.arrays import PLACE_BITS, Array, Rows, hash_texts
from bot.errors import DamagedIndex
from bot.models import Original
from bot.text import has_unspaced_script, key, prepare, words

# Sorting more tokens than this at once would take too much memory.
FULL = 1 << (PLACE_BITS - 2)
# The key of the empty token, which ends each post and also stands for whatever came before its start.
BOUNDARY = 0
# An original that lost words in cleaning is kept a second time with them, for the copy check alone.
UNCUT = "uncut"

_SEPARATOR = "\x1f"
_POSTS_AT_ONCE = 1000
_STEM_LETTERS = 5

Table = dict[str, Array]


def hash_keys(tokens: Sequence[str]) -> Array:
    """What the chain knows these tokens by."""
    return hash_texts([key(token) for token in tokens])


def hash_words(texts: Sequence[Sequence[str]]) -> Rows:
    """A row of hashes for each list of words. Odd ones are numbers, which templates vary."""
    flat = [word for text in texts for word in text]
    is_number = np.fromiter((word[0].isdigit() for word in flat), bool, len(flat))
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return Rows.of_lengths(hash_texts(flat) & ~np.uint64(1) | is_number, lengths)


def hash_terms(token_words: Sequence[Sequence[str]]) -> Array:
    """One hash for all the words of each token: its term. Punctuation has none, and gets zero."""
    joined = [" ".join(parts) for parts in token_words]
    terms = hash_words([[term] if term else [] for term in joined])
    return terms.sums()


@dataclass(frozen=True)
class Batch:
    """Some posts. A batch holds no word that its posts do not use, so dropping a post drops its words."""

    # Per post: number, source, unlisted, left_out (the reason), uncut, remixable, size (in words),
    # unspaced, checksum.
    posts: Table
    # Per post, its rows of the vocabulary; the last is the empty token.
    tokens: Rows
    # Per distinct token: the hashes id, key, term and stem, and its first and last character.
    vocabulary: Table
    spellings: Rows
    words: Rows

    def __len__(self) -> int:
        return len(self.tokens)

    def words_of(self, posts: Array) -> Rows:
        tokens = self.tokens.take(posts)
        found = self.words.take(tokens.values)
        return Rows(found.values, found.bounds[tokens.bounds])

    def tokens_of(self, posts: Array) -> list[list[str]]:
        """Checked against what was learned, so that a damaged file cannot put words in a post."""
        tokens = self.tokens.take(posts)
        letters = self.spellings.take(tokens.values)
        spelled, bounds = letters.values.tobytes(), letters.bounds[tokens.bounds].tolist()
        numbers, checksums = self.posts["number"][posts].tolist(), self.posts["checksum"][posts].tolist()
        result = []
        for row, (number, checksum) in enumerate(zip(numbers, checksums, strict=True)):
            post = spelled[bounds[row] : bounds[row + 1]]
            if _checksum(number, post) != checksum:
                raise DamagedIndex("A post in the index does not match its checksum.")
            result.append(post.decode(errors="surrogatepass").split(_SEPARATOR)[:-2])
        return result


def encode(originals: Iterable[Original]) -> Iterator[Batch]:
    """Cleans the posts and yields them in batches that are full, except for the last."""
    stream = iter(originals)
    while len(batch := _encode_until_full(stream)):
        yield batch


def merge(parts: Sequence[tuple[Batch, Array]]) -> Batch:
    """One batch of the chosen posts of each part."""
    batches = [batch for batch, _ in parts]
    offsets = np.cumsum([0] + [len(batch.spellings) for batch in batches])
    chosen = [batch.tokens.take(posts) for batch, posts in parts]
    tokens = Rows.stack([Rows(rows.values + offsets[i], rows.bounds) for i, rows in enumerate(chosen)])
    vocabulary = _stack([batch.vocabulary for batch in batches])

    used = np.flatnonzero(np.bincount(tokens.values))
    _, kept, new_rows = np.unique(vocabulary["id"][used], return_index=True, return_inverse=True)
    renumbered = np.zeros(offsets[-1], np.int32)
    renumbered[used] = new_rows
    return Batch(
        posts=_stack([_take(batch.posts, posts) for batch, posts in parts]),
        tokens=Rows(renumbered[tokens.values], tokens.bounds),
        vocabulary=_take(vocabulary, used[kept]),
        spellings=Rows.stack([batch.spellings for batch in batches]).take(used[kept]),
        words=Rows.stack([batch.words for batch in batches]).take(used[kept]),
    )


def _encode_until_full(stream: Iterator[Original]) -> Batch:
    rows: defaultdict[str, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    lengths, checksums = array("q"), array("I")
    numbers, sources, unlisted = array("q"), array("q"), array("B")
    reasons: list[str] = []
    while len(tokens) < FULL and (originals := list(islice(stream, _POSTS_AT_ONCE))):
        prepared = prepare([original.text for original in originals])
        versions = [
            (original, post.tokens, post.left_out) for original, post in zip(originals, prepared, strict=True)
        ]
        versions += [
            (original, [*post.uncut], UNCUT)
            for original, post in zip(originals, prepared, strict=True)
            if post.uncut
        ]
        for (number, _, source, is_unlisted), post, reason in versions:
            post.append("")
            tokens += map(rows.__getitem__, post)
            lengths.append(len(post))
            checksums.append(_checksum(number, _spell(post)))
            numbers.append(number)
            sources.append(source)
            unlisted.append(is_unlisted)
            reasons.append(reason)

    vocabulary, spellings, token_words = _describe(list(rows))
    posts = Rows.of_lengths(np.array(tokens, np.int32), np.array(lengths, np.int64))
    is_unspaced = np.fromiter(map(has_unspaced_script, rows), bool, len(rows))
    left_out = np.array(reasons, "S")
    columns = {
        "number": np.array(numbers, np.int64),
        "source": np.array(sources, np.int64),
        "unlisted": np.array(unlisted, bool),
        "left_out": left_out,
        "uncut": left_out == UNCUT.encode(),
        "remixable": left_out == b"",
        "size": Rows(token_words.lengths()[posts.values], posts.bounds).sums().astype(np.int32),
        "unspaced": Rows(is_unspaced[posts.values], posts.bounds).sums() > 0,
        "checksum": np.array(checksums, np.uint32),
    }
    return Batch(columns, posts, vocabulary, spellings, token_words)


def _describe(tokens: list[str]) -> tuple[Table, Rows, Rows]:
    token_words = [words(token) for token in tokens]
    vocabulary = {
        "id": hash_texts(tokens),
        "key": hash_keys(tokens),
        "term": hash_terms(token_words),
        "stem": hash_texts(["".join(parts)[:_STEM_LETTERS] for parts in token_words]),
        "first": np.array([token[:1] for token in tokens], "U1").view(np.uint32),
        "last": np.array([token[-1:] for token in tokens], "U1").view(np.uint32),
    }
    letters = np.frombuffer(_spell(tokens) if tokens else b"", np.uint8)
    bounds = np.concatenate([[0], np.flatnonzero(letters == ord(_SEPARATOR)) + 1])
    return vocabulary, Rows(letters, bounds), hash_words(token_words)


def _spell(tokens: list[str]) -> bytes:
    return (_SEPARATOR.join(tokens) + _SEPARATOR).encode(errors="surrogatepass")


def _checksum(number: int, spelled: bytes) -> int:
    return zlib.crc32(spelled, number)


def _take(table: Table, rows: Array) -> Table:
    return {name: column[rows] for name, column in table.items()}


def _stack(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
