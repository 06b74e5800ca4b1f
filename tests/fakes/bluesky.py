"""Bluesky's PDS, AppView and PLC directory in one server.

"alice" has the handle alice.test. As on Bluesky, every post is public and a repost is not a post
record, so posts added with another visibility or with `repost_of` are never listed.
The `ref` of a mention or of the bot's own post is its URI, as the publisher reports it.
"""

import base64
import hashlib
import itertools
import re
import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

import regex

from tests.fakes.network import FakeAccount, FakeNetwork, FakePost
from tests.fakes.server import PAGE_FAULTS, Fault, Refusal, Reply, Request, route

POSTS = "app.bsky.feed.post"
PROFILES = "app.bsky.actor.profile"
_TID_DIGITS = "234567abcdefghijklmnopqrstuvwxyz"


class FakeBluesky(FakeNetwork):
    name = "bluesky"

    def __init__(self) -> None:
        self.password = f"app-{secrets.token_hex(8)}"
        self.logins = 0
        self.access_tokens: set[str] = set()
        self.refresh_tokens: set[str] = set()
        # By account name: self-labels besides "bot", and the server that its DID document names.
        self.labels: dict[str, list[str]] = {}
        self.homes: dict[str, str] = {}
        # The records that the bot wrote, by key.
        self.records: dict[str, dict[str, Any]] = {}
        self._by_uri: dict[str, FakePost] = {}
        self._ticks = itertools.count(1_700_000_000_000_000, 1000)
        self._last_mention = datetime.fromtimestamp(0, UTC)
        super().__init__()

    @property
    def settings(self) -> dict[str, Any]:
        return {"bluesky_url": self.url, "bluesky_handle": "bot.test", "bluesky_password": self.password}

    def source(self, name: str) -> str:
        return f"bluesky:{name}.test"

    def identify_account(self, account: FakeAccount) -> None:
        account.ref = f"did:plc:{_base32(account.name)[:24]}"
        account.id = f"bluesky:{account.ref}"

    def identify_post(self, post: FakePost) -> None:
        number = next(self._ticks) << 10
        rkey = post.ref or "".join(_TID_DIGITS[number >> shift & 31] for shift in range(60, -1, -5))
        post.id = f"at://{post.author.ref}/{POSTS}/{rkey}"
        post.ref = post.id if post.author is self.bot else rkey
        self._by_uri[post.id] = post

    def mention(self, sender: str, text: str, **details: Any) -> FakePost:
        # The list's cursor is a time in milliseconds, so mentions in the same one would hide each other.
        self._last_mention = max(datetime.now(UTC), self._last_mention + timedelta(milliseconds=1))
        with self.lock:
            post = super().mention(sender, text, **{"created_at": self._last_mention} | details)
            post.ref = post.id
            self.posts[post.ref] = post
            return post

    def rate_limit_reply(self, reset: float) -> Reply:
        headers = {"RateLimit-Limit": "3000", "RateLimit-Remaining": "0", "RateLimit-Reset": f"{reset:.0f}"}
        return Reply({"error": "RateLimitExceeded", "message": "Rate Limit Exceeded"}, 429, headers)

    @route("GET /(did:plc:.*)")
    def did_document(self, request: Request, did: str) -> Any:
        if not (account := self._account(did)):
            return Reply({"message": f"DID not registered: {did}"}, 404)
        home = self.homes.get(account.name, self.url)
        service = {"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": home}
        return {"id": did, "alsoKnownAs": [f"at://{account.name}.test"], "service": [service]}

    @route("GET /xrpc/com.atproto.identity.resolveHandle")
    def resolve_handle(self, request: Request) -> Any:
        account = self._account(request.param("handle"))
        if not _is_active(account):
            raise _error("HandleNotFound")
        return {"did": account.ref}

    @route("POST /xrpc/com.atproto.server.createSession")
    def create_session(self, request: Request) -> Any:
        is_bots = self._account(request.data["identifier"]) is self.bot
        if self.token_revoked or not is_bots or request.data["password"] != self.password:
            raise _error("AuthenticationRequired", 401)
        self.logins += 1
        return self._new_session()

    @route("POST /xrpc/com.atproto.server.refreshSession")
    def refresh_session(self, request: Request) -> Any:
        if request.body:
            raise _error("InvalidRequest")
        self._authorise(request, self.refresh_tokens)
        return self._new_session()

    @route("GET /xrpc/com.atproto.server.getSession")
    def get_session(self, request: Request) -> Any:
        self._authorise(request, self.access_tokens)
        return {"did": self.bot.ref, "handle": "bot.test", "active": True}

    @route("GET /xrpc/com.atproto.repo.describeRepo")
    def describe_repo(self, request: Request) -> Any:
        account = self._account(request.param("repo"))
        if not _is_active(account):
            raise _error("RepoTakendown" if account and account.suspended else "RepoNotFound")
        collections = [PROFILES, POSTS] if any(map(_is_listed, account.posts)) else [PROFILES]
        return {"did": account.ref, "handle": f"{account.name}.test", "collections": collections}

    @route("GET /xrpc/com.atproto.repo.listRecords", PAGE_FAULTS)
    def list_records(self, request: Request) -> Any:
        account = self._account(request.param("repo"))
        if not _is_active(account):
            raise _error("InvalidRequest")
        is_reversed = request.param("reverse") == "true"
        posts = sorted(filter(_is_listed, account.posts), key=_rkey, reverse=not is_reversed)
        if (cursor := request.param("cursor")) and request.fault is not Fault.STUCK_CURSOR:
            posts = [
                post for post in posts if (_rkey(post) > cursor if is_reversed else _rkey(post) < cursor)
            ]
        posts = _page(posts, request)
        return {"records": list(map(self._stored, posts))} | ({"cursor": _rkey(posts[-1])} if posts else {})

    @route("GET /xrpc/com.atproto.repo.getRecord")
    def get_record(self, request: Request) -> Any:
        account = self._account(request.param("repo"))
        post = account and self._post_of(account, request.param("rkey"))
        if _is_active(account) and request.param("collection") == PROFILES:
            return _with_cid(f"at://{account.ref}/{PROFILES}/self", self._profile(account))
        if post and _is_listed(post):
            return self._stored(post)
        # For an inactive account too, as from a PDS that passes the question on to its AppView.
        raise _error("RecordNotFound")

    @route("POST /xrpc/com.atproto.repo.putRecord")
    def put_record(self, request: Request) -> Any:
        self._authorise(request, self.access_tokens)
        rkey, record = request.data["rkey"], request.data["record"]
        if request.data["collection"] == PROFILES:
            self.bot.is_bot = {"val": "bot"} in record["labels"]["values"]
            self.bot.bio = record.get("description", "")
            return _with_cid(f"at://{self.bot.ref}/{PROFILES}/self", record)
        text = record["text"]
        is_too_long = len(regex.findall(r"\X", text)) > 300 or len(text.encode()) > 3000
        if is_too_long or not re.fullmatch("[2-7a-j][2-7a-z]{12}", rkey):
            raise _error("InvalidRequest")
        self.records[rkey] = record
        if (post := self._post_of(self.bot, rkey)) and not post.deleted:
            post.text = text
        else:
            parent = self._by_uri.get(record["reply"]["parent"]["uri"]) if "reply" in record else None
            post = self.add_post(self.bot.name, text, ref=rkey, parent=parent)
        return {"uri": post.id, "cid": self._stored(post)["cid"]}

    @route("POST /xrpc/com.atproto.repo.deleteRecord")
    def delete_record(self, request: Request) -> Any:
        self._authorise(request, self.access_tokens)
        if (post := self._post_of(self.bot, request.data["rkey"])) in self.bot.posts:
            self.delete_post(post)
        return {}

    @route("GET /xrpc/app.bsky.actor.getProfile")
    def get_profile(self, request: Request) -> Any:
        self._authorise(request, self.access_tokens)
        if not _is_active(account := self._account(request.param("actor"))):
            raise _error("InvalidRequest")
        return self._view(account) | {"postsCount": sum(map(_is_listed, account.posts))}

    @route("GET /xrpc/app.bsky.feed.getPosts")
    def get_posts(self, request: Request) -> Any:
        self._authorise(request, self.access_tokens)
        posts = [post for post in map(self._by_uri.get, request.query["uris"]) if post and _is_listed(post)]
        return {"posts": list(map(self._post_view, posts))}

    @route("GET /xrpc/app.bsky.notification.listNotifications", (Fault.SHORT_PAGE, Fault.STUCK_CURSOR))
    def list_notifications(self, request: Request) -> Any:
        self._authorise(request, self.access_tokens)
        cursor = "" if request.fault is Fault.STUCK_CURSOR else request.param("cursor")
        posts = [post for post in self.mentions if _is_listed(post) and (not cursor or _time(post) < cursor)]
        page = _page(sorted(posts, key=_time)[::-1], request)
        items = [
            self._post_view(post) | {"reason": "mention" if "@bot" in post.text else "reply", "isRead": False}
            for post in page
        ]
        return {"notifications": items} | ({"cursor": _time(page[-1])} if len(page) < len(posts) else {})

    def _authorise(self, request: Request, tokens: set[str]) -> None:
        if "Authorization" not in request.headers:
            raise _error("AuthMissing", 401)
        if self.token_revoked or request.headers["Authorization"].removeprefix("Bearer ") not in tokens:
            raise _error("ExpiredToken")
        if self.bot.suspended:
            raise _error("AccountTakedown", 401)

    def _new_session(self) -> dict[str, Any]:
        if self.bot.suspended:
            raise _error("AccountTakedown", 401)
        self.access_tokens.add(access := secrets.token_urlsafe())
        self.refresh_tokens.add(refresh := secrets.token_urlsafe())
        return {"did": self.bot.ref, "handle": "bot.test", "accessJwt": access, "refreshJwt": refresh}

    def _account(self, did_or_handle: str) -> FakeAccount | None:
        by_did = (account for account in self.accounts.values() if account.ref == did_or_handle)
        return self.accounts.get(did_or_handle.removesuffix(".test")) or next(by_did, None)

    def _post_of(self, account: FakeAccount, rkey: str) -> FakePost | None:
        return self._by_uri.get(f"at://{account.ref}/{POSTS}/{rkey}")

    def _labels(self, account: FakeAccount) -> list[str]:
        return self.labels.get(account.name, []) + ["bot"] * account.is_bot

    def _profile(self, account: FakeAccount) -> dict[str, Any]:
        return {"$type": PROFILES, "description": account.bio, "labels": _self_labels(self._labels(account))}

    def _view(self, account: FakeAccount) -> dict[str, Any]:
        viewer: dict[str, Any] = {"muted": False, "blockedBy": account.blocks_bot}
        if account.follows_bot:
            viewer["followedBy"] = f"at://{account.ref}/app.bsky.graph.follow/3kaaaaaaaaa22"
        if account.blocked_by_bot:
            viewer["blocking"] = f"at://{self.bot.ref}/app.bsky.graph.block/3kaaaaaaaaa22"
        labels = [{"src": account.ref, "val": label} for label in self._labels(account)]
        return {"did": account.ref, "handle": f"{account.name}.test", "labels": labels, "viewer": viewer}

    def _stored(self, post: FakePost) -> dict[str, Any]:
        record: dict[str, Any] = {"$type": POSTS, "text": post.text, "createdAt": _time(post)}
        if post.warning:
            record["labels"] = _self_labels(["graphic-media"])
        if post.parent:
            places = {"root": post.root, "parent": post.parent}
            record["reply"] = {place: {"uri": to.id, "cid": _cid(to.id)} for place, to in places.items()}
        return _with_cid(post.id, record)

    def _post_view(self, post: FakePost) -> dict[str, Any]:
        view = {"uri": post.id, "cid": _cid(post.id), "record": self._stored(post)["value"]}
        return view | {"author": self._view(post.author), "indexedAt": _time(post)}


def _error(name: str, status: int = 400) -> Refusal:
    return Refusal(status, {"error": name, "message": name})


def _rkey(post: FakePost) -> str:
    return post.id.rpartition("/")[2]


def _is_active(account: FakeAccount | None) -> bool:
    return bool(account and not account.suspended and not account.deleted)


def _is_listed(post: FakePost) -> bool:
    is_record = post.visibility in {"public", "unlisted"} and not post.repost_of
    return is_record and not post.deleted and _is_active(post.author)


def _page(posts: list[FakePost], request: Request) -> list[FakePost]:
    limit = int(request.param("limit", "50"))
    if not 1 <= limit <= 100:
        raise _error("InvalidRequest")
    return posts[: {Fault.EMPTY_PAGE: 0, Fault.SHORT_PAGE: (limit + 2) // 3}.get(request.fault, limit)]


def _self_labels(labels: list[str]) -> dict[str, Any]:
    return {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": label} for label in labels]}


def _time(post: FakePost) -> str:
    return post.created_at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _with_cid(uri: str, record: dict[str, Any]) -> dict[str, Any]:
    return {"uri": uri, "cid": _cid(uri), "value": record}


def _cid(uri: str) -> str:
    return f"bafyrei{_base32(uri)}"


def _base32(text: str) -> str:
    return base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower().rstrip("=")
