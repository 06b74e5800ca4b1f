"""Turns posts into arrays of token numbers, with a vocabulary of their own."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from bot.chain.arrays import PLACE_BITS, Array, Rows, is_among, letters_of
from bot.errors import DamagedIndex
from bot.models import Original
from bot.text import closes_sentence, has_unspaced_script, key, prepare, words

# Sorting more tokens than this at once would take too much memory.
FULL = 1 << (PLACE_BITS - 2)
# The key of the empty token, which ends each post and also stands for whatever came before its start.
BOUNDARY = 0
# An original that lost words in cleaning is kept a second time with them, for the copy check alone.
UNCUT = "uncut"

_SEPARATOR = "\x1f"
# Counted in characters, not posts, so that long posts cannot carry a batch far past full.
_CHARACTERS_AT_ONCE = 100_000
_STOPS = ".!?。！？؟।"

Table = dict[str, Array]


def hash_keys(tokens: Sequence[str]) -> Array:
    """What the chain knows these tokens by."""
    return letters_of(list(map(key, tokens))).hashes()


def hash_words(texts: Iterable[str]) -> Rows:
    """For each text, a row with the hash of each word."""
    letters, lengths = _split_words(texts)
    return Rows.of_lengths(_word_hashes(letters), lengths)


def terms_of(token_words: Rows) -> Array:
    """One hash for all the words of each token: its term. A lone word is its own; punctuation gets zero."""
    return np.where(token_words.lengths() == 1, token_words.edges()[0], token_words.hashes())


@dataclass(frozen=True)
class Batch:
    """Some posts. A batch holds no word that its posts do not use, so dropping a post drops its words."""

    # Per post: number, source, unlisted, left_out (the reason), uncut, remixable, size (in words),
    # unspaced, checksum.
    posts: Table
    # Per post, its rows of the vocabulary; the last is the empty token.
    tokens: Rows
    # Per distinct token: the hashes id, key and term, its first and last character,
    # and whether it closes a sentence.
    vocabulary: Table
    spellings: Rows
    words: Rows

    def __len__(self) -> int:
        return len(self.tokens)

    def words_of(self, posts: Array) -> Rows:
        tokens = self.tokens.take(posts)
        found = self.words.take(tokens.values)
        return Rows(found.values, found.bounds[tokens.bounds])

    def terms_of(self, tokens: Rows) -> Rows:
        return Rows(self.vocabulary["term"].take(tokens.values), tokens.bounds)

    def tokens_of(self, posts: Array) -> list[list[str]]:
        """Checked against what was learned, so that a damaged file cannot put words in a post."""
        tokens = self.tokens.take(posts)
        letters = self.spellings.take(tokens.values)
        spelled, bounds = letters.values.tobytes(), letters.bounds[tokens.bounds].tolist()
        numbers, checksums = self.posts["number"][posts].tolist(), self.posts["checksum"][posts].tolist()
        result = []
        for row, (number, checksum) in enumerate(zip(numbers, checksums, strict=True)):
            post = spelled[bounds[row] : bounds[row + 1]]
            if zlib.crc32(post, number) != checksum:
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
    tables = [_list_posts([], [], [])]
    while len(tokens) < FULL and (originals := _next_few(stream)):
        prepared = prepare([original.text for original in originals])
        cut = [row for row, post in enumerate(prepared) if post.uncut]
        posts = [post.tokens for post in prepared] + [list(prepared[row].uncut) for row in cut]
        for post in posts:
            post.append("")
        tokens += map(rows.__getitem__, chain.from_iterable(posts))
        reasons = [post.left_out for post in prepared] + [UNCUT] * len(cut)
        tables.append(_list_posts(originals + [originals[row] for row in cut], posts, reasons))

    columns = _stack(tables)
    encoded = Rows.of_lengths(np.fromiter(tokens, np.int32, len(tokens)), columns.pop("tokens"))
    del tokens
    vocabulary, spellings, token_words = _describe(list(rows))
    is_unspaced = np.fromiter(map(has_unspaced_script, rows), bool, len(rows))
    columns |= {
        "uncut": columns["left_out"] == UNCUT.encode(),
        "remixable": columns["left_out"] == b"",
        "size": Rows(token_words.lengths()[encoded.values], encoded.bounds).sums().astype(np.int32),
        "unspaced": Rows(is_unspaced[encoded.values], encoded.bounds).sums() > 0,
    }
    return Batch(columns, encoded, vocabulary, spellings, token_words)


def _next_few(stream: Iterator[Original]) -> list[Original]:
    originals, characters = [], 0
    for original in stream:
        if len(original.text) > FULL:
            original = original._replace(text=original.text[:FULL])
        originals.append(original)
        characters += len(original.text) + 1
        if characters >= _CHARACTERS_AT_ONCE:
            break
    return originals


def _list_posts(originals: list[Original], posts: list[list[str]], reasons: list[str]) -> Table:
    numbers = [original.number for original in originals]
    return {
        "number": np.array(numbers, np.int64),
        "source": np.array([original.source for original in originals], np.int64),
        "unlisted": np.array([original.unlisted for original in originals], bool),
        "left_out": np.array(reasons, "S"),
        "tokens": np.fromiter(map(len, posts), np.int64),
        "checksum": np.fromiter(map(zlib.crc32, map(_spell, posts), numbers), np.uint32),
    }


def _describe(tokens: list[str]) -> tuple[Table, Rows, Rows]:
    word_letters, lengths = _split_words(tokens)
    token_words = Rows.of_lengths(_word_hashes(word_letters), lengths)
    letters = letters_of(tokens)
    first, last = letters.edges()
    vocabulary = {
        "id": letters.hashes(),
        "key": hash_keys(tokens),
        "term": terms_of(token_words),
        "first": first,
        "last": last,
    }
    vocabulary["closes"] = is_among(last, _STOPS)
    stopped = np.flatnonzero(vocabulary["closes"])
    vocabulary["closes"][stopped] = [closes_sentence(tokens[row]) for row in stopped.tolist()]
    spelled = np.frombuffer(_spell(tokens) if tokens else b"", np.uint8)
    bounds = np.concatenate([[0], np.flatnonzero(spelled == ord(_SEPARATOR)) + 1])
    return vocabulary, Rows(spelled, bounds), token_words


def _split_words(texts: Iterable[str]) -> tuple[Rows, Array]:
    """The letters of every word, and how many words each text has."""
    flat: list[str] = []
    lengths = []
    for found in map(words, texts):
        flat += found
        lengths.append(len(found))
    return letters_of(flat), np.array(lengths, np.int64)


def _word_hashes(letters: Rows) -> Array:
    """Odd for numbers, which templates vary, and even for other words."""
    first, _ = letters.edges()
    hashes: Array = letters.hashes() & ~np.uint64(1) | ((first >= ord("0")) & (first <= ord("9")))
    return hashes


def _spell(tokens: list[str]) -> bytes:
    return (_SEPARATOR.join(tokens) + _SEPARATOR).encode(errors="surrogatepass")


def _take(table: Table, rows: Array) -> Table:
    return {name: column[rows] for name, column in table.items()}


def _stack(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
