"""An account's records, read anonymously from the server that holds them."""

import re
from typing import NamedTuple

from bot.errors import NoSuchAccount
from bot.formats.bluesky import POSTS
from bot.platforms.bluesky.identity import home_of
from bot.platforms.bluesky.xrpc import Declined, Server
from bot.platforms.payloads import Json, garbled, optional, records, required
from bot.settings import Settings

PROFILES = "app.bsky.actor.profile"
PAGE_SIZE = 100
_ABSENCES = {
    "RepoNotFound": "is no longer on its server",
    "RepoDeactivated": "is deactivated",
    "RepoSuspended": "is suspended",
    "RepoTakendown": "has been taken down",
}


class Stored(NamedTuple):
    uri: str
    cid: str
    value: Json


class Repository:
    def __init__(self, did: str, settings: Settings) -> None:
        """Looks the server up."""
        self.did = did
        self._server = Server(home_of(did, settings))

    def describe(self) -> Json:
        """Raises `NoSuchAccount` unless the account is active on this server."""
        try:
            return self._server.query("com.atproto.repo.describeRepo", {"repo": self.did})
        except Declined as error:
            if error.name in _ABSENCES:
                raise NoSuchAccount(f"the Bluesky account {self.did} {_ABSENCES[error.name]}") from None
            raise

    def get(self, collection: str, rkey: str) -> Stored | None:
        """None when the record certainly does not exist."""
        params = {"repo": self.did, "collection": collection, "rkey": rkey}
        try:
            found = self._server.query("com.atproto.repo.getRecord", params)
        except Declined as error:
            # For an account that is inactive or has moved, a PDS passes on whatever its AppView says.
            self.describe()
            if error.name == "RecordNotFound":
                return None
            raise
        return stored_in(found, "value")

    def posts(self, limit: int, *, before: str | None = None, oldest_first: bool = False) -> dict[str, Json]:
        """Records by their key."""
        params = {
            "repo": self.did,
            "collection": POSTS,
            "limit": max(1, min(limit, PAGE_SIZE)),
            "cursor": before,
            "reverse": "true" if oldest_first else None,
        }
        try:
            page = self._server.query("com.atproto.repo.listRecords", params, is_bulk=True)
        except Declined:
            self.describe()
            raise
        items = [stored_in(item, "value") for item in records(page.get("records"))]
        return {rkey_of(item.uri): item.value for item in items}


def stored_in(row: Json, value_field: str) -> Stored:
    return Stored(required(row, "uri", str), optional(row, "cid", str), required(row, value_field, dict))


def rkey_of(uri: str) -> str:
    if not re.fullmatch(r"[\w.:~-]{1,512}", rkey := uri.rpartition("/")[2], re.ASCII):
        raise garbled("record key")
    return rkey
