"""Accounts, and the labels that they give themselves."""

from bot.formats.bluesky import account_id
from bot.models import Account
from bot.platforms.bluesky.xrpc import Json

BOT_LABEL = "bot"
HIDDEN_LABEL = "!no-unauthenticated"


def account(did: str, handle: str, labels: list[str]) -> Account:
    return Account(account_id(did), handle, f"https://bsky.app/profile/{did}", BOT_LABEL in labels)


def did_of(account: Account) -> str:
    return account.id.removeprefix(account_id(""))


def self_labels(profile: Json) -> list[str]:
    match profile:
        case {"labels": {"values": list(labels)}}:
            return [label["val"] for label in labels if isinstance(label, dict) and "val" in label]
    return []


def with_label(profile: Json, label: str) -> Json:
    values = [{"val": value} for value in [*self_labels(profile), label]]
    return profile | {"labels": {"$type": "com.atproto.label.defs#selfLabels", "values": values}}
