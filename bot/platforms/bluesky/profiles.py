"""Accounts, and the labels that they give themselves."""

from bot.formats.bluesky import account_id
from bot.models import Account
from bot.platforms.bluesky.identity import did_in
from bot.platforms.payloads import Json, label

BOT_LABEL = "bot"
HIDDEN_LABEL = "!no-unauthenticated"


def account(row: Json, labels: list[str]) -> Account:
    did = did_in(row)
    return Account(
        account_id(did), label(row, "handle"), f"https://bsky.app/profile/{did}", BOT_LABEL in labels
    )


def did_of(account: Account) -> str:
    return account.id.removeprefix(account_id(""))


def self_labels(profile: Json) -> list[str]:
    match profile:
        case {"labels": {"values": list(labels)}}:
            return [item["val"] for item in labels if isinstance(item, dict) and "val" in item]
    return []


def with_bot_label(profile: Json) -> Json:
    values = [{"val": value} for value in [*self_labels(profile), BOT_LABEL]]
    return profile | {"labels": {"$type": "com.atproto.label.defs#selfLabels", "values": values}}
