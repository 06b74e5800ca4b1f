"""X's users and posts as Mynah's values. Fields come under their "tweet" names or their "post" names."""

from collections.abc import Mapping

from bot.formats.x import account_id, post_id, post_url, unescape
from bot.models import Account, Mention, Post
from bot.platforms.payloads import (
    Json,
    garbled,
    identifier,
    is_identifier,
    moment,
    optional,
    records,
    required,
)

POST_FIELDS = "author_id,conversation_id,created_at,edit_history_tweet_ids,note_tweet,referenced_tweets"


def account(user: Json) -> Account:
    """The API does not show the Automated label, so `is_bot` stays false."""
    username = identifier(user, "username")
    return Account(account_id(identifier(user)), username, f"https://x.com/{username}")


def connections(user: Json) -> list[str]:
    return optional(user, "connection_status", list)


def text(row: Json) -> str:
    """A long post's `text` is cut off."""
    note = optional(row, "note_tweet", dict) or optional(row, "note_post", dict)
    return unescape(optional(note, "text", str) or required(row, "text", str))


def versions(row: Json) -> list[str]:
    """The ids of a post's edits, oldest first."""
    history = optional(row, "edit_history_tweet_ids", list) or optional(row, "edit_history_post_ids", list)
    if not all(map(is_identifier, history)):
        raise garbled("edit history")
    return history or [identifier(row)]


def referenced(row: Json, how: str) -> str:
    """The post that this one has "retweeted" or "replied_to", or empty."""
    references = optional(row, "referenced_tweets", list) or optional(row, "referenced_posts", list)
    return next((identifier(other) for other in records(references) if other.get("type") == how), "")


def post(row: Json) -> Post:
    ref = identifier(row)
    return Post(
        id=post_id(versions(row)[0]),
        text=text(row),
        ref=ref,
        url=post_url(ref),
        is_repost=bool(referenced(row, "retweeted")),
        is_reply=bool(referenced(row, "replied_to")),
    )


def mention(row: Json, users: Mapping[str, Json]) -> Mention:
    number = identifier(row, "author_id")
    # X may fail to expand a user. A reply needs only the number, so the mention is not lost.
    sender = users.get(number, {"id": number, "username": number})
    return Mention(
        # So that an edit is not answered again.
        ref=versions(row)[0],
        sender=account(sender),
        text=text(row),
        created_at=moment(row),
        visibility="private" if sender.get("protected") else "public",
        parent_ref=referenced(row, "replied_to"),
        root=optional(row, "conversation_id", str),
        is_blocked=any(status in ("blocking", "muting") for status in connections(sender)),
    )
