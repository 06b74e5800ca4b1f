"""The API's accounts and statuses as Mynah's values."""

from urllib.parse import urlsplit

from bot.formats.mastodon import account_id, html_to_text
from bot.models import Account, Mention, Post, Visibility
from bot.platforms.payloads import Json, garbled, identifier, label, moment, optional, records, required

_VISIBILITIES: tuple[Visibility, ...] = ("public", "unlisted", "direct")


def account(row: Json, seen_on: str, bot_server: str) -> Account:
    """`seen_on` is the server that sent the row. The handle is the one to write on the bot's server."""
    username, acct, url = label(row, "username"), label(row, "acct"), label(row, "url")
    if not (username and acct):
        raise garbled("account name")
    handle = acct if "@" in acct else f"{acct}@{urlsplit(seen_on).netloc}"
    try:
        id_ = account_id(username, label(row, "uri") or url or seen_on)
    except ValueError:
        raise garbled("account URL") from None
    # snac does not see a mention in the long form of a local handle.
    return Account(id_, handle.removesuffix(f"@{urlsplit(bot_server).netloc}"), url, row.get("bot") is True)


def self_description(row: Json) -> str:
    """The bio, fields and display name as text, then as markup, which has the targets of mentions."""
    fields = records(optional(row, "fields", list))
    parts = [optional(field, part, str) for field in fields for part in ("name", "value")]
    markup = "<br>".join([optional(row, "note", str), *parts, optional(row, "display_name", str)])
    return f"{html_to_text(markup)}\n{markup}"


def author_ref(status: Json) -> str:
    return identifier(required(status, "account", dict))


def text(status: Json) -> str:
    return html_to_text(optional(status, "content", str))


def parent_ref(status: Json) -> str:
    return identifier(status, "in_reply_to_id") if status.get("in_reply_to_id") else ""


def visibility(status: Json) -> Visibility:
    """Anything unknown, such as Pleroma's "local" and "list", is private."""
    stated: Visibility = next(
        (known for known in _VISIBILITIES if known == status.get("visibility")), "private"
    )
    return "private" if status.get("local_only") and stated != "direct" else stated


def post(status: Json, ref: str, author: str) -> Post:
    is_repost = status.get("reblog") is not None
    if not (uri := label(status, "uri")):
        raise garbled('"uri"')
    return Post(
        id=uri,
        text="" if is_repost else text(status),
        ref=ref,
        url=label(status, "url") or uri,
        visibility=visibility(status),
        is_repost=is_repost,
        is_reply=bool(status.get("in_reply_to_id")),
        has_warning=bool(status.get("spoiler_text")),
        withheld="" if is_repost or author_ref(status) == author else "other_author",
    )


def mention(status: Json, server: str, is_blocked: bool) -> Mention:
    return Mention(
        ref=identifier(status),
        sender=account(required(status, "account", dict), server, server),
        text=text(status),
        created_at=moment(status),
        visibility=visibility(status),
        has_warning=bool(status.get("spoiler_text")),
        parent_ref=parent_ref(status),
        is_blocked=is_blocked,
    )
