"""Accounts on the real server, driven by plain HTTP so that no test trusts the adapter to check itself."""

import secrets
from datetime import UTC, datetime
from typing import Any

import requests

from tests.servers.bluesky import BlueskyServer

POSTS = "app.bsky.feed.post"


class Person:
    """A new account, whose handle starts with `name` (of at most 9 letters)."""

    def __init__(self, server: BlueskyServer, name: str) -> None:
        self.server = server
        self.handle = f"{name}-{secrets.token_hex(4)}.test"
        self._headers: dict[str, str] = {}
        details = {"handle": self.handle, "email": f"me@{self.handle}", "password": secrets.token_hex()}
        session = self.call("com.atproto.server.createAccount", **details)
        self.did = session["did"]
        self._headers["Authorization"] = f"Bearer {session['accessJwt']}"

    def bot_settings(self) -> dict[str, str]:
        """Arguments for `Settings` that make this account the bot's, with the app password "mynah"."""
        return {
            "bluesky_url": self.server.url,
            "bluesky_directory_url": self.server.directory_url,
            "bluesky_handle": self.handle,
            "bluesky_password": self.call("com.atproto.server.createAppPassword", name="mynah")["password"],
        }

    def ask(self, method: str, **params: Any) -> Any:
        return self._request("GET", method, params=params)

    def call(self, method: str, **data: Any) -> Any:
        return self._request("POST", method, json=data or None)

    def create(self, collection: str, **fields: Any) -> dict[str, str]:
        """Returns the record's `uri` and `cid`."""
        record = {"$type": collection, "createdAt": datetime.now(UTC).isoformat(), **fields}
        key = {"rkey": "self"} if collection.endswith(".profile") else {}
        made = self.call(
            "com.atproto.repo.createRecord", repo=self.did, collection=collection, record=record, **key
        )
        return {"uri": made["uri"], "cid": made["cid"]}

    def post(self, text: str, *, to: "Person | None" = None, parent: str = "") -> str:
        """Posts, mentioning `to` and replying to the URI `parent`. Returns the new post's URI."""
        fields: dict[str, Any] = {"text": text}
        if to:
            feature = {"$type": "app.bsky.richtext.facet#mention", "did": to.did}
            facet = {"index": {"byteStart": 0, "byteEnd": len(to.handle) + 1}, "features": [feature]}
            fields = {"text": f"@{to.handle} {text}", "facets": [facet]}
        if parent:
            found = self.record(parent)
            link = {"uri": parent, "cid": found["cid"]}
            fields["reply"] = {"root": found["value"].get("reply", {}).get("root", link), "parent": link}
        return self.create(POSTS, **fields)["uri"]

    def record(self, uri: str) -> Any:
        repo, collection, rkey = uri.removeprefix("at://").split("/")
        return self.ask("com.atproto.repo.getRecord", repo=repo, collection=collection, rkey=rkey)

    def delete(self, rkey: str) -> None:
        self.call("com.atproto.repo.deleteRecord", repo=self.did, collection=POSTS, rkey=rkey)

    def texts(self) -> list[str]:
        """Of the latest 100 posts, oldest first."""
        page = self.ask("com.atproto.repo.listRecords", repo=self.did, collection=POSTS, limit=100)
        return [item["value"]["text"] for item in reversed(page["records"])]

    def _request(self, verb: str, method: str, **options: Any) -> Any:
        url = f"{self.server.url}/xrpc/{method}"
        reply = requests.request(verb, url, headers=self._headers, timeout=60, **options)
        assert reply.ok, reply.text
        return reply.json() if reply.content else None
