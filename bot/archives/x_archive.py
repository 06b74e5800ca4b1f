"""X's archives: today's data/tweets.js with its companions, and the monthly files used until 2019."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from bot.archives import x_circle
from bot.archives.export import Export, ImportOptions
from bot.archives.files import File
from bot.archives.json_stream import items_in_file
from bot.archives.progress import Meter
from bot.archives.signatures import X_POSTS
from bot.errors import BadExport
from bot.formats import x
from bot.models import Post

Tweet = dict[str, Any]

_NOTES = ("x:note_tweet",)
_WITHHELD = {"x:deleted_tweets": "deleted", "x:deleted_tweet": "deleted", "x:twitter_circle_tweet": "circle"}
# For each file that names the owner: where in it, then the keys of the number and the handle.
_OWNERS = {
    "x:account": ("item.account", "accountId", "username"),
    "x:THAR_CONFIG": ("userInfo", "accountId", "userName"),
    "x:user_details": ("", "id", "screen_name"),
}
_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate(re.findall("...", "JanFebMarAprMayJunJulAugSepOctNovDec"), 1)
}
# What a long post's clipped form and its whole text do not share.
_NOT_WORDS = re.compile(r"@\w+|https?://\S+|\W")


def read(files: list[File], neighbours: list[File], options: ImportOptions, meter: Meter) -> Export:
    """Posts come from `files` alone. `neighbours` add the owner, long texts and what to withhold."""
    everything = files + neighbours
    timelines = _having(files, X_POSTS)
    if timelines:
        meter.start(sum(file.cost for file in timelines + _having(everything, [*_NOTES, *_WITHHELD])))
        export = Export(
            _posts(files, neighbours, options), network="x" if _is_whole(files, neighbours) else ""
        )
    elif old_table := [file for file in files if file.name.endswith("tweets.csv")]:
        from bot.archives import text_files

        export = text_files.read(old_table[:1], options, meter)
    else:
        raise BadExport("it is a part of an X archive without the posts. Import the whole zip or its folder.")
    for file in _having(everything, _OWNERS):
        prefix, number, handle = _OWNERS[file.signature]
        for owner in items_in_file(file, prefix):
            export.source, export.handle = x.account_id(owner[number]), f"@{owner[handle]}"
    return export


def _having(files: list[File], signatures: Iterable[str]) -> list[File]:
    return [file for file in files if file.signature in signatures]


def _is_whole(files: list[File], neighbours: list[File]) -> bool:
    is_fragment = len(files) == 1 and re.search(r"(part[1-9]\d*|\d{4}_\d\d)\.js$", files[0].name)
    return not is_fragment and not _having(neighbours, X_POSTS)


def _posts(files: list[File], neighbours: list[File], options: ImportOptions) -> Iterator[Post]:
    long_texts = _LongTexts(_having(files + neighbours, _NOTES))
    withheld: dict[int, str] = {}
    for file in _having(files + neighbours, _WITHHELD):
        withheld |= {_number(tweet): _WITHHELD[file.signature] for tweet in _tweets([file])}
    circle = x_circle.CircleScreen()
    for tweet in _tweets(_having(files, X_POSTS)):
        number = _number(tweet)
        posted_at = _posted_at(tweet["created_at"]) if "created_at" in tweet else _time_in(number)
        parent = int(tweet.get("in_reply_to_status_id_str") or tweet.get("in_reply_to_status_id") or 0)
        text = x.unescape(tweet.get("full_text") or tweet.get("text") or "")
        first, latest = _versions(tweet, number)
        post = Post(
            id=x.post_id(first),
            text=long_texts.whole(text, posted_at),
            ref=str(number),
            url=x.post_url(number),
            visibility="private" if tweet.get("user", {}).get("protected") else "public",
            is_repost=text.startswith("RT @") or "retweeted_status" in tweet,
            is_reply=bool(parent),
            withheld=withheld.pop(number, "superseded" if number != latest else ""),
        )
        if (
            post.withheld
            or post.is_repost
            or options.never_used_circle
            or not x_circle.was_available(posted_at)
        ):
            yield post
        else:
            yield from circle.add(post, parent, was_retweeted=int(tweet.get("retweet_count") or 0) > 0)
    yield from circle.unsettled()
    if not neighbours:
        yield from (Post(x.post_id(number), "", withheld=reason) for number, reason in withheld.items())


def _tweets(files: list[File]) -> Iterator[Tweet]:
    for file in files:
        for item in items_in_file(file, "item"):
            yield item.get("tweet", item)


def _number(tweet: Tweet) -> int:
    return int(tweet.get("id_str") or tweet["id"])


def _versions(tweet: Tweet, number: int) -> tuple[int, int]:
    """The ids of a post's first and latest versions. The archive holds each version as a post."""
    edits = tweet.get("edit_info", {})
    edit = edits.get("edit", {})
    history = edits.get("initial") or edit.get("editControlInitial") or {}
    numbers = [number, int(edit.get("initialTweetId", number)), *map(int, history.get("editTweetIds", ()))]
    return min(numbers), max(numbers)


def _posted_at(date: str) -> float:
    if date[4:7] in _MONTHS:
        # "Thu May 14 01:38:56 +0000 2020". strptime is ten times slower and depends on the locale.
        date = f"{date[-4:]}-{_MONTHS[date[4:7]]}-{date[8:10]}T{date[11:25]}"
    return datetime.fromisoformat(date.replace(" +", "+")).timestamp()


def _time_in(number: int) -> float:
    """An id starts with the milliseconds since X's epoch."""
    return ((number >> 22) + 1_288_834_974_657) / 1000


class _LongTexts:
    """note-tweet.js has the whole text of long posts, but not their ids: only a time to match them by."""

    def __init__(self, files: list[File]) -> None:
        self._by_second: defaultdict[int, list[str]] = defaultdict(list)
        for file in files:
            for note in items_in_file(file, "item.noteTweet"):
                self._by_second[int(_posted_at(note["createdAt"]))].append(x.unescape(note["core"]["text"]))

    def whole(self, text: str, posted_at: float) -> str:
        # A thread goes out within a second or two, so the opening words must agree as well.
        for offset in (0, -1, 1):
            for candidate in self._by_second.get(int(posted_at) + offset, ()):
                opening = _NOT_WORDS.sub("", text)
                if opening and _NOT_WORDS.sub("", candidate).startswith(opening):
                    return candidate
        return text
