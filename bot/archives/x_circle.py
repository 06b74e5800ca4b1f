"""Keeps out Circle posts, which X's archives mix unmarked among the public ones."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from bot.models import Post

_OPENED = datetime(2022, 8, 1, tzinfo=UTC).timestamp()
_CLOSED = datetime(2023, 12, 1, tzinfo=UTC).timestamp()


def was_available(posted_at: float) -> bool:
    return _OPENED <= posted_at < _CLOSED


class CircleScreen:
    """Passes a post of the Circle period only on evidence that it was public.

    A Circle post could not be retweeted, and a thread had the audience of its first post.
    """

    def __init__(self) -> None:
        self._public: set[int] = set()
        # By parent. An archive is in no particular order, so the parent may still come.
        self._waiting: defaultdict[int, list[Post]] = defaultdict(list)

    def add(self, post: Post, parent: int, was_retweeted: bool) -> Iterator[Post]:
        """Yields the posts that this one settles."""
        if was_retweeted or parent in self._public:
            thread = [post]
            while thread:
                public = thread.pop()
                self._public.add(int(public.ref))
                thread += self._waiting.pop(int(public.ref), [])
                yield public
        # An answer to someone else opens with their name. Its parent is not in this archive.
        elif parent and not post.text.startswith("@"):
            self._waiting[parent].append(post)
        else:
            yield _withheld(post)

    def unsettled(self) -> Iterator[Post]:
        return (_withheld(post) for posts in self._waiting.values() for post in posts)


def _withheld(post: Post) -> Post:
    return post._replace(withheld="maybe_circle")
