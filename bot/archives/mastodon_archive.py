"""Mastodon's archive: outbox.json, with actor.json to name its owner."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from bot.archives.export import Export
from bot.archives.files import File
from bot.archives.json_stream import items_in_file
from bot.archives.progress import Meter
from bot.errors import BadExport
from bot.formats import mastodon
from bot.models import Post

# glitch-soc's apps end a local-only post with an eye. Its archives mark them in no other way.
_LOCAL_ONLY_MARKS = ("\N{EYE}", "\N{EYE}\N{VARIATION SELECTOR-16}")


def read(files: list[File], neighbours: list[File], meter: Meter) -> Export:
    # An empty outbox looks like the collections of likes and bookmarks.
    outboxes = [file for file in files if file.signature == "outbox"] or [
        file for file in files if file.signature == "collection" and file.name.endswith("outbox.json")
    ]
    if not outboxes:
        raise BadExport("it is a part of a Mastodon archive without the posts, which are in outbox.json.")
    actors = [file for file in files + neighbours if file.signature == "actor"]
    actor = next(items_in_file(actors[0], "")) if actors else {}
    meter.start(outboxes[0].cost)
    activities = items_in_file(outboxes[0], "orderedItems.item")
    first = next(activities, None)
    owner = (first or {}).get("actor") or actor.get("id", "")
    export = Export(_posts(chain([first] if first else [], activities), owner), network="mastodon")
    # An actor.json that merely lies in the same folder may be someone else's.
    if username := actor["preferredUsername"] if actor.get("id") == owner else mastodon.username_in(owner):
        export.source = mastodon.account_id(username, owner)
        export.handle = f"@{export.source.partition(':')[2]}"
    return export


def _posts(activities: Iterator[dict[str, Any]], owner: str) -> Iterator[Post]:
    for activity in activities:
        note = activity.get("object")
        if activity["type"] == "Create" and isinstance(note, dict):
            yield _post(activity, note, owner)
        else:
            uri = str(activity.get("id", ""))
            is_boost = activity["type"] == "Announce"
            yield Post(
                id=uri,
                text="",
                ref=mastodon.ref_in(uri),
                visibility=mastodon.audience(activity),
                is_repost=is_boost,
                withheld="" if is_boost else "not_a_post",
            )


def _post(activity: dict[str, Any], note: dict[str, Any], owner: str) -> Post:
    visibility = mastodon.audience(note if "to" in note or "cc" in note else activity)
    text = mastodon.html_to_text(note.get("content") or "")
    if note.get("localOnly") or text.endswith(_LOCAL_ONLY_MARKS):
        visibility = "private"
    url = note.get("url")
    return Post(
        id=note["id"],
        text=text,
        ref=mastodon.ref_in(note["id"]),
        url=url if isinstance(url, str) else "",
        visibility=visibility,
        is_reply=bool(note.get("inReplyTo")),
        has_warning=bool(note.get("summary")),
        withheld="other_author" if owner and note.get("attributedTo", owner) != owner else "",
    )
