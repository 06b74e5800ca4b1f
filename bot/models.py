"""The plain values that pass between layers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

Visibility = Literal["public", "unlisted", "private", "direct"]
Style = Literal["best", "classic"]


class Post(NamedTuple):
    """An item of someone's timeline, as a platform or an export reports it."""

    # The same by export and by harvest: `x:<id of its first version>`, a Mastodon URI, an at:// URI.
    id: str
    text: str
    # What the platform's own API calls it; empty when it cannot be looked up.
    ref: str = ""
    url: str = ""
    # Local-only, list and Circle posts are "private".
    visibility: Visibility = "public"
    is_repost: bool = False
    is_reply: bool = False
    has_warning: bool = False
    # Any other reason not to learn it, as a name for the import report: "deleted", "other_author".
    withheld: str = ""
    # Only for files that mix sources, such as Mynah's own export.
    source: str = ""


class Original(NamedTuple):
    """A stored post, as the chain learns it."""

    # Rises with each post stored and is never reused. An edited post gets a new one.
    number: int
    text: str
    source: int = 0
    unlisted: bool = False


class Piece(NamedTuple):
    """A stretch `text[start:end]` of a written post that one original supplied. Seams lie between pieces."""

    original: int
    start: int
    end: int


class Composition(NamedTuple):
    """A written post that has passed every filter."""

    text: str
    pieces: tuple[Piece, ...]


@dataclass(frozen=True)
class Address:
    """An account as the owner names it."""

    network: str
    # Without "@" or server: a username, or a Bluesky handle or DID.
    name: str
    # On Mastodon, the base URL of the account's server.
    server: str = ""

    def __str__(self) -> str:
        return f"{self.server}/@{self.name}" if self.server else f"{self.network}:{self.name}"


@dataclass(frozen=True)
class Account:
    # The same wherever the account is seen: `x:<number>`, `mastodon:<user>@<host>`, `bluesky:<did>`.
    id: str
    # How a post would mention it, without the leading "@".
    handle: str
    url: str = ""
    is_bot: bool = False


@dataclass(frozen=True)
class Profile:
    """A source account, with what it says about being learned from."""

    account: Account
    # Whatever the adapter needs to read the account again. Opaque, and stored between runs.
    ref: str
    # How many posts the profile claims, reposts and replies included.
    post_count: int | None = None
    # The way it opts out, in words ("#nobot in its profile"), or empty.
    opt_out: str = ""
    # It follows the bot or names the bot in its profile. Only looked up when it opts out.
    invites_bot: bool = False
    blocks_bot: bool = False
    protected: bool = False
    # Why only part of its history can be read, and the fix, or empty.
    partial: str = ""


@dataclass(frozen=True)
class Page:
    """One page of an account's posts, newest first."""

    posts: list[Post]
    # Where the next, older page starts. Opaque, and still valid after a restart.
    token: str | None
    # Nothing older is left to read, for certain. An empty page alone is not certain.
    is_last: bool


@dataclass(frozen=True)
class Parent:
    """The post that a reply answers."""

    ref: str
    # The thread's first post, where the platform tells.
    root: str = ""
    # The one account to address; none when the bot continues its own post.
    author: Account | None = None


@dataclass(frozen=True)
class Message:
    """Exactly what goes to one target. Sending it again sends the same request."""

    text: str
    # From `Publisher.new_key`; stored before the first attempt.
    key: str
    created_at: datetime
    visibility: Visibility = "public"
    warning: str = ""
    parent: Parent | None = None
    # The one account named in `text`, as "@handle", that a credit is allowed to notify.
    notify: Account | None = None


@dataclass(frozen=True)
class Receipt:
    """Where a message ended up."""

    # Equal to the `parent_ref` of a mention that answers it.
    ref: str
    url: str = ""


@dataclass(frozen=True)
class Mention:
    # Of the post, not the notification, so a repeated notification has the same one.
    ref: str
    sender: Account
    text: str
    created_at: datetime
    visibility: Visibility = "public"
    has_warning: bool = False
    parent_ref: str = ""
    root: str = ""
    # The bot's account has blocked or muted the sender, or the sender has blocked it.
    is_blocked: bool = False
