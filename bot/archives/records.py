"""Makes posts from the named fields of a CSV row or JSON object, whichever tool wrote it."""

import re
from collections.abc import Sequence
from typing import Any

from bot.archives.plain import text_id
from bot.errors import BadExport
from bot.formats import mastodon, x
from bot.models import Post, Visibility

# Names as `simplify` leaves them. Text names come in ranks: a file with both has the clipped text in "text".
_TEXT_RANKS = (
    ("fulltext", "rawcontent"),
    ("text", "tweettext", "posttext", "statustext"),
    ("tweet", "content", "toot", "tweetcontent", "body", "message"),
    ("post", "tweets", "posts", "toots"),
)
TEXT_NAMES = frozenset(name for rank in _TEXT_RANKS for name in rank)
_IDS = ("tweetid", "idstr", "statusid", "uri", "id", "postid")
_URLS = ("url", "link", "permalink", "tweeturl", "tweetlink", "tweetpermalink", "statusurl")
_PARENTS = ("inreplytostatusid", "inreplytostatusidstr", "inreplytotweetid", "inreplytoid")
_REPOSTED = ("retweetedstatusid", "retweetedstatus", "retweetedtweet", "reblog", "isretweet", "isrepost")
_WARNINGS = ("spoilertext", "contentwarning", "cw")
_SIGN_OF_X = re.compile("tweet|fulltext|screenname|favoritecount|conversationid")
_X_URL = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/[\w/]+?/status(?:es)?/(\d+)")
_NOTHING = frozenset(["", "0", "0.0", "false", "no", "none", "null", "nan", "na", "n/a"])
_VISIBILITIES: dict[str, Visibility] = {"": "public", "public": "public", "unlisted": "unlisted"}


def simplify(name: str) -> str:
    """So that "Tweet ID", "tweet_id" and "tweetId" are one name."""
    return "".join(filter(str.isalnum, name)).casefold()


def parse_visibility(value: object) -> Visibility:
    """Anything not known to be public is private."""
    return _VISIBILITIES.get(str(value or "").strip().lower(), "private")


def find_text(names: Sequence[str], column: str) -> int | None:
    """The position of the field that `column` names, or else of the one named like a post's text."""
    for rank in [(simplify(column),)] if column else _TEXT_RANKS:
        found = [position for position, name in enumerate(names) if simplify(name) in rank]
        if len(found) > 1:
            choices = " or ".join(f"{names[position]!r} (number {position + 1})" for position in found)
            raise BadExport(f"the posts could be in {choices}. Choose with --column.")
        if found:
            return found[0]
    return None


def digits(value: object) -> str:
    """An id as written, without the ' or ="" that keeps a spreadsheet from rounding it; else empty."""
    number = str(value).strip("'=\" ")
    return number if number.isascii() and number.isdigit() else ""


class Fields:
    """Where the parts of a post are among a record's values."""

    def __init__(self, names: Sequence[str], text: int) -> None:
        simple = [simplify(name) for name in names]

        def every(wanted: Sequence[str]) -> list[int]:
            return [simple.index(name) for name in wanted if name in simple]

        self.text = text
        self.ids = every(_IDS)
        self.urls = every(_URLS)
        self.is_x_archive = {"tweetid", "retweetedstatusid", "timestamp"} <= set(simple)
        self._parents = every(_PARENTS)
        self._reposted = every(_REPOSTED)
        # twint's flag. Elsewhere the same name holds a count.
        self._retweet = every(["retweet"])
        self._warnings = every(_WARNINGS)
        self._visibility = every(["visibility"])
        self._local_only = every(["localonly"])
        # The less a file looks like X's, the longer a number must be to pass for a tweet's id.
        self._id_digits = 1 if self.is_x_archive else 8 if _SIGN_OF_X.search(" ".join(simple)) else 15

    def post(self, values: Sequence[Any]) -> Post:
        text = values[self.text].strip()
        text = mastodon.html_to_text(text) if text.startswith("<p>") else x.unescape(text)
        post_id, ref, url = self._identity(values) or (text_id(text), "", "")
        visibility = parse_visibility(values[self._visibility[0]]) if self._visibility else "public"
        return Post(
            post_id,
            text,
            ref,
            url,
            "private" if _any_set(values, self._local_only) else visibility,
            text.startswith("RT @")
            or _any_set(values, self._reposted)
            or any(str(values[position]).lower() == "true" for position in self._retweet),
            _any_set(values, self._parents) if self._parents else text.startswith("@"),
            _any_set(values, self._warnings),
            "" if text else "no_text",
        )

    def _identity(self, values: Sequence[Any]) -> tuple[str, str, str] | None:
        for position in self.ids:
            value = str(values[position])
            if value.startswith(("https://", "http://", "at://")) and not _X_URL.match(value):
                return value, "", ""
            # Mastodon's ids are long numbers too, but X's posts have no visibility.
            if len(number := digits(value)) >= self._id_digits and not self._visibility:
                return _tweet(number)
        for position in self.urls + self.ids:
            if link := _X_URL.match(str(values[position]).strip()):
                return _tweet(link[1])
        return None


def _tweet(number: str) -> tuple[str, str, str]:
    return x.post_id(number), number, x.post_url(number)


def _any_set(values: Sequence[Any], positions: list[int]) -> bool:
    for position in positions:
        value = values[position]
        if value and (not isinstance(value, str) or value.strip().lower() not in _NOTHING):
            return True
    return False
