"""The posts that a bot learns from. They are the truth; the chain's index is a cache of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from bot.models import Original, Piece, Post
from bot.store.journal import Journal
from bot.store.scope import BATCH, Scope, batches
from bot.store.tables import forgotten, originals, pieces, sources


class Stored(NamedTuple):
    number: int
    id: str
    source: int
    text: str
    ref: str
    url: str
    unlisted: bool


class Originals:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.journal = Journal(scope)

    def add(self, source: int, posts: Sequence[Post]) -> Counter[str]:
        """Stores what is new, and counts the posts as "added", "duplicate" or "forgotten"."""
        with self._scope.transaction() as connection:
            wanted = self._not_forgotten(posts)
            first = self.journal.last_number() + 1
            bot = self._scope.bot
            rows = [
                (bot, number, _key(post.id), source, post.text, _key(post.ref), _key(post.url), unlisted)
                for number, post in enumerate(wanted, first)
                for unlisted in [post.visibility == "unlisted"]
            ]
            # Tuples straight to the driver: on a large import, twice as fast as dictionaries.
            added = connection.exec_driver_sql(self._insert_sql(), rows).rowcount if rows else 0
            if added:
                self.journal.record(rows[-1][1], [])
                self._tally(source, added)
        return Counter(added=added, duplicate=len(wanted) - added, forgotten=len(posts) - len(wanted))

    def remove(self, posts: Sequence[Stored]) -> None:
        with self._scope.transaction():
            # Another process may have removed some of them since they were read.
            present = self.numbered([post.number for post in posts])
            for numbers in batches(list(present)):
                self._scope.delete(originals, originals.c.number.in_(numbers))
            for source, count in Counter(post.source for post in present.values()).items():
                self._tally(source, -count)
            if present:
                self.journal.record(self.journal.last_number(), list(present))

    def set_ref(self, post: Stored, ref: str) -> None:
        self._scope.update(originals, originals.c.number == post.number, ref=_key(ref))

    def bar(self, ids: Sequence[str], texts: Sequence[str] = (), *, source: int = 0) -> None:
        """Keeps these from being stored again. Only digests are kept."""
        digests = [*map(_id_digest, ids), *map(_text_digest, texts)]
        statement = self._scope.database.insert(forgotten).on_conflict_do_nothing()
        with self._scope.transaction() as connection:
            for batch in batches(digests):
                rows = [{"bot": self._scope.bot, "digest": digest, "source": source} for digest in batch]
                connection.execute(statement, rows)

    def unbar(self, source: int) -> None:
        self._scope.delete(forgotten, forgotten.c.source == source)

    def move(self, old_source: int, new_source: int) -> None:
        """Gives a source's posts to another. They are renumbered, so that indexes learn of it."""
        of_old = originals.c.source == old_source
        with self._scope.transaction():
            query = self._scope.select(originals, originals.c.number).where(of_old)
            numbers = self._scope.scalars(query)
            shift = self.journal.last_number()
            self._scope.update(pieces, pieces.c.original.in_(query), original=pieces.c.original + shift)
            self._scope.update(originals, of_old, source=new_source, number=originals.c.number + shift)
            self._tally(old_source, -len(numbers))
            self._tally(new_source, len(numbers))
            self.journal.record(shift + max(numbers, default=0), numbers)

    def numbered(self, numbers: Sequence[int]) -> dict[int, Stored]:
        return {post.number: post for post in self._among(originals.c.number, numbers)}

    def behind(self, written: Iterable[Piece]) -> dict[int, Stored]:
        """Those that supplied the pieces and are still stored, by number."""
        return self.numbered(list({piece.original for piece in written}))

    def with_ids(self, ids: Sequence[str]) -> dict[str, Stored]:
        return {post.id: post for post in self._among(originals.c.id, list(map(_key, ids)))}

    def at_url(self, url: str) -> list[Stored]:
        return self._read((originals.c.url == url) | (originals.c.ref == url))

    def checkable(self, source: int, after: int, limit: int) -> list[Stored]:
        conditions = originals.c.source == source, originals.c.number > after, originals.c.ref != ""
        return self._read(*conditions, limit=limit)

    def all(self, source: int | None = None) -> Iterator[Stored]:
        conditions = [] if source is None else [originals.c.source == source]
        return self._stream(Stored._make, self._scope.select(originals).where(*conditions), 0)

    def to_learn(self, after: int, last: int) -> Iterator[Original]:
        columns = originals.c.number, originals.c.text, originals.c.source, originals.c.unlisted
        query = self._scope.select(originals, *columns).where(originals.c.number <= last)
        return self._stream(Original._make, query, after)

    def _stream(self, make: Callable[[Any], Any], query: Any, after: int) -> Iterator[Any]:
        """Reads in batches, so that a slow consumer holds neither memory nor a transaction."""
        while True:
            rows = self._scope.rows(query.where(originals.c.number > after).order_by("number").limit(BATCH))
            yield from map(make, rows)
            if len(rows) < BATCH:
                return
            after = rows[-1][0]

    def _read(self, *conditions: Any, limit: int | None = None) -> list[Stored]:
        query = self._scope.select(originals).where(*conditions)
        return [
            Stored(*row)
            for row in self._scope.rows(query.order_by("number").limit(limit) if limit else query)
        ]

    def _among(self, column: Any, values: Sequence[Any]) -> list[Stored]:
        return [post for batch in batches(values) for post in self._read(column.in_(batch))]

    def _not_forgotten(self, posts: Sequence[Post]) -> Sequence[Post]:
        query = self._scope.select(forgotten, forgotten.c.digest)
        if not self._scope.rows(query.limit(1)):
            return posts
        digests = [(_id_digest(post.id), _text_digest(post.text)) for post in posts]
        barred = {
            digest
            for batch in batches([digest for pair in digests for digest in pair])
            for digest in self._scope.scalars(query.where(forgotten.c.digest.in_(batch)))
        }
        return [post for post, pair in zip(posts, digests, strict=True) if barred.isdisjoint(pair)]

    def _insert_sql(self) -> str:
        slots = ", ".join(["?" if self._scope.database.is_sqlite else "%s"] * len(originals.c))
        return (
            f"INSERT INTO originals ({', '.join(originals.c.keys())}) VALUES ({slots}) ON CONFLICT DO NOTHING"
        )

    def _tally(self, source: int, change: int) -> None:
        self._scope.update(sources, sources.c.number == source, posts=sources.c.posts + change)


def _key(text: str) -> str:
    """PostgreSQL cannot hold a NUL. A post's text has been cleaned of them, but not its id and links."""
    return text.replace("\0", "\ufffd")


def _id_digest(post_id: str) -> str:
    return blake2b(_key(post_id).encode(), digest_size=12, person=b"id").hexdigest()


def _text_digest(text: str) -> str:
    """Spacing aside, since a plain-text copy of a post has lost its line breaks."""
    return blake2b(" ".join(text.split()).encode(), digest_size=12, person=b"text").hexdigest()
