"""A fake Mastodon server, with the differences of GoToSocial, Pleroma and snac as flavours."""

import html
import re
import secrets
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import regex

from tests.fakes.network import FakeAccount, FakeNetwork, FakePost
from tests.fakes.server import PAGE_FAULTS, Fault, Refusal, Reply, Request, route

Flavour = Literal["mastodon", "gotosocial", "pleroma", "snac"]

_VERSIONS = {
    "mastodon": "4.6.4",
    "gotosocial": "0.20.0+git",
    "pleroma": "2.7.2 (compatible; Pleroma 2.9.1)",
    "snac": "4.0.0 (not true; really snac/2.75)",
}
_WINDOW = 300
_NOT_FOUND = {"error": "Record not found"}


class FakeMastodon(FakeNetwork):
    """With `openapi`, Mastodon's file, a request that breaks it fails the test when the fake closes."""

    name = "mastodon"

    def __init__(self, flavour: Flavour = "mastodon", openapi: Path | None = None) -> None:
        self.flavour = flavour
        self.token = f"token-{secrets.token_hex(12)}"
        self.scopes = {"read", "write"}
        self.max_characters = 500
        self.allows_anonymous = flavour != "gotosocial"
        # Requests per five minutes, for each token and for all anonymous readers. None is no limit.
        self.allowance: int | None = None
        # How many of an account's posts snac lists.
        self.snac_listing = 256
        self._serial = 0
        self._by_key: dict[str, tuple[float, FakePost]] = {}
        self._used: dict[str, tuple[float, int]] = {}
        self._codes: set[str] = set()
        self._app_scopes = ""
        self._check = None
        if openapi:
            # Only the reference tests have openapi-core installed.
            from tests.fakes.openapi import mastodon_check

            self._check = mastodon_check(openapi)
        super().__init__()

    @property
    def settings(self) -> dict[str, Any]:
        return {"mastodon_url": self.url, "mastodon_token": self.token}

    def source(self, name: str) -> str:
        return f"{self.url}/@{name}"

    def identify_account(self, account: FakeAccount) -> None:
        """A name with a server, "alice@host", is an account that this server knows from elsewhere."""
        account.ref = self._new_id()
        account.id = "mastodon:{}@{}".format(*self._name_and_host(account))

    def identify_post(self, post: FakePost) -> None:
        post.ref = self._new_id()
        if self.flavour == "snac":
            post.ref = f"{int(time.time())}{secrets.token_hex(16)}"
        name, host = self._name_and_host(post.author)
        post.id = post.id or f"http://{host}/users/{name}/statuses/{post.ref}"

    def approve_login(self) -> str:
        """What the owner does in the browser. Returns the code."""
        self._codes.add(code := secrets.token_hex(8))
        return code

    def rate_limit_reply(self, reset: float) -> Reply:
        return Reply({"error": "Too many requests"}, 429, _limit_headers(300, 0, reset))

    def handle(self, request: Request, run_route: Callable[[], Reply]) -> Reply:
        if self._check:
            self._check(request)
        headers = {}
        if self.allowance is not None:
            reader = request.headers.get("Authorization", "")
            reset, used = self._used.get(reader, (0, 0))
            if reset <= time.time():
                reset, used = time.time() + _WINDOW, 0
            self._used[reader] = reset, used + 1
            if used >= self.allowance:
                return self.rate_limit_reply(reset)
            headers = _limit_headers(self.allowance, self.allowance - used - 1, reset)
        reply = run_route()
        if self.flavour == "snac":
            headers |= {"X-Creator": "snac/2.75", "Date": ""}
            reply.body = reply.body if reply.status < 400 else b""
        reply.headers |= headers
        return reply

    @route("GET /api/(v1|v2)/instance")
    def _instance(self, request: Request, version: str) -> Any:
        if version == "v2" and self.flavour in ("pleroma", "snac"):
            return self.not_found(request)
        about = {"version": _VERSIONS[self.flavour], "source_url": f"https://code.example/{self.flavour}"}
        if self.flavour == "pleroma":
            return about | {"max_toot_chars": self.max_characters}
        statuses = {"max_characters": self.max_characters, "characters_reserved_per_url": 23}
        return about | {"configuration": {"statuses": statuses}}

    @route("POST /api/v1/apps")
    def _register(self, request: Request) -> Any:
        self._app_scopes = request.data["scopes"]
        return {"client_id": "app-id", "client_secret": "app-secret"}

    @route("POST /oauth/token")
    def _exchange(self, request: Request) -> Any:
        grant = request.data
        if grant["code"] not in self._codes or grant["client_secret"] != "app-secret":
            return Reply({"error": "invalid_grant"}, 400)
        self._codes.remove(grant["code"])
        self.scopes = set(self._app_scopes.split())
        return {"access_token": self.token, "token_type": "Bearer", "scope": self._app_scopes}

    @route("GET /api/v1/accounts/verify_credentials")
    def _me(self, request: Request) -> Any:
        self._authorise(request, "read:accounts")
        return self._account(self.bot)

    @route("PATCH /api/v1/accounts/update_credentials")
    def _update_me(self, request: Request) -> Any:
        self._authorise(request, "write:accounts")
        self.bot.is_bot = request.data["bot"] == "true"
        return self._account(self.bot)

    @route("GET /api/v1/accounts/lookup")
    def _lookup(self, request: Request) -> Any:
        self._admit(request, "read:accounts")
        account = self.accounts.get(request.param("acct").lower().removesuffix(f"@{self.host}"))
        return self._account(self._existing(account))

    @route("GET /api/v2/search")
    def _search(self, request: Request) -> Any:
        self._authorise(request, "read:search")
        name = request.param("q").lstrip("@").partition("@")[0]
        return {"accounts": [self._account(row) for key, row in self.accounts.items() if name in key]}

    @route("GET /api/v1/accounts/relationships")
    def _relationships(self, request: Request) -> Any:
        self._authorise(request, "read:follows")
        return [
            {
                "id": row.ref,
                "followed_by": row.follows_bot,
                "blocked_by": row.blocks_bot,
                "blocking": row.blocked_by_bot,
            }
            for row in self.accounts.values()
            if row.ref in request.query["id[]"]
        ]

    @route(r"GET /api/v1/accounts/(\d\w*)")
    def _one_account(self, request: Request, ref: str) -> Any:
        self._admit(request, "read:accounts")
        return self._account(self._account_by_ref(ref))

    @route(r"GET /api/v1/accounts/(\w+)/statuses", PAGE_FAULTS)
    def _account_statuses(self, request: Request, ref: str) -> Any:
        logged_in = self._admit(request, "read:statuses")
        posts = self._account_by_ref(ref).posts
        if self.flavour == "snac":
            return [
                self._status(post) for post in posts[::-1][: self.snac_listing] if self._shows(post, False)
            ]
        return self._paged(
            request, posts, self._status, most=40, shows=lambda post: self._shows(post, logged_in)
        )

    @route("GET /api/v1/timelines/(home|public)")
    def _timeline(self, request: Request, which: str) -> Any:
        if which == "home":
            self._authorise(request, "read:statuses")
        posts = (
            self.bot.posts if which == "home" else [p for p in self.posts.values() if self._shows(p, False)]
        )
        refs = [post.ref for post in posts]
        if anchor := request.param("max_id"):
            posts = posts[: refs.index(anchor)] if anchor in refs else []
        return [self._status(post) for post in posts[::-1][: int(request.param("limit", "20"))]]

    @route("GET /api/v1/statuses")
    def _many_statuses(self, request: Request) -> Any:
        if self.flavour != "mastodon":
            return self.not_found(request)
        logged_in = self._admit(request, "read:statuses")
        if len(refs := request.query["id[]"]) > 20:
            return Reply({"error": "Validation failed"}, 422)
        posts = [self.posts[ref] for ref in refs if ref in self.posts]
        return [self._status(post) for post in posts if self._shows(post, logged_in)]

    @route(r"GET /api/v1/statuses/(\w+)")
    def _one_status(self, request: Request, ref: str) -> Any:
        admit = self._authorise if self.flavour == "snac" else self._admit
        logged_in = admit(request, "read:statuses")
        if ref not in self.posts or not self._shows(self.posts[ref], logged_in):
            return Reply(_NOT_FOUND, 404)
        return self._status(self.posts[ref])

    @route("POST /api/v1/statuses", [Fault.IGNORE_KEY])
    def _publish(self, request: Request) -> Any:
        self._authorise(request, "write:statuses")
        key = request.headers.get("Idempotency-Key", "")
        used_at, earlier = self._by_key.get(key, (0, None))
        honours_key = self.flavour in ("mastodon", "pleroma") and request.fault is not Fault.IGNORE_KEY
        if earlier and honours_key and time.time() - used_at < 3600:
            return self._status(earlier)
        form = request.data
        text, warning = form["status"], form.get("spoiler_text", "")
        if not text.strip() or self._length(text, warning) > self.max_characters:
            return Reply(
                {"error": f"Validation failed: Text character limit of {self.max_characters} exceeded"}, 422
            )
        parent = self.posts.get(form.get("in_reply_to_id"))
        if "in_reply_to_id" in form and (parent is None or parent.deleted):
            return Reply({"error": "The post you are trying to reply to does not appear to exist."}, 404)
        visibility = form.get("visibility", "public")
        post = self.add_post(self.bot.name, text, visibility=visibility, warning=warning, parent=parent)
        if key:
            self._by_key[key] = time.time(), post
        return self._status(post)

    @route(r"DELETE /api/v1/statuses/(\w+)")
    def _delete(self, request: Request, ref: str) -> Any:
        self._authorise(request, "write:statuses")
        post = self.posts.get(ref)
        if post is None or post.deleted or post.author is not self.bot or self.flavour == "snac":
            return Reply(_NOT_FOUND, 404)
        self.delete_post(post)
        return self._status(post)

    @route("GET /api/v1/notifications", PAGE_FAULTS)
    def _notifications(self, request: Request) -> Any:
        self._authorise(request, "read:notifications")
        notices = [_Notice(str(number), post) for number, post in enumerate(self.mentions, 1)]

        def render(notice: _Notice) -> Any:
            status = self._status(notice.post)
            return {"id": notice.ref, "type": "mention", "account": status["account"], "status": status}

        return self._paged(request, notices, render, most=80, shows=lambda notice: not notice.post.deleted)

    def _paged(self, request: Request, items: list, render: Callable, *, most: int, shows: Callable) -> Reply:
        """`items` are oldest first, and have a `ref`."""
        limit = min(int(request.param("limit", str(most // 2))), most)
        stuck = request.fault is Fault.STUCK_CURSOR
        below, above = (
            "" if stuck else request.param("max_id"),
            request.param("min_id") or request.param("since_id"),
        )
        start = bisect_right(items, _order(above), key=lambda item: _order(item.ref))
        end = bisect_left(items, _order(below), key=lambda item: _order(item.ref)) if below else len(items)
        upwards = "min_id" in request.query and self.flavour != "snac"
        page = []
        for index in range(start, end) if upwards else range(end - 1, start - 1, -1):
            if shows(items[index]):
                page.append(items[index])
            if len(page) == limit:
                break
        has_next = len(page) == limit or self.flavour != "mastodon"
        if request.fault is Fault.SHORT_PAGE:
            page, has_next = page[: (len(page) + 1) // 2], True
        if request.fault is Fault.EMPTY_PAGE or not page:
            return Reply([])
        page = page[::-1] if upwards else page
        links = [f'<{self.url}{request.path}?max_id={page[-1].ref}>; rel="next"'] * has_next
        links.append(f'<{self.url}{request.path}?min_id={page[0].ref}>; rel="prev"')
        return Reply([render(item) for item in page], headers={"Link": ", ".join(links)})

    def _authorise(self, request: Request, scope: str) -> bool:
        if self._check:
            assert scope in (self._check(request) or [scope]), f"{request} takes another scope than {scope}"
        if self.token_revoked or request.headers.get("Authorization") != f"Bearer {self.token}":
            raise Refusal(403 if self.flavour == "pleroma" else 401, {"error": "The access token is invalid"})
        if self.bot.suspended:
            raise Refusal(403, {"error": "Your login is currently disabled"})
        if not {scope, scope.partition(":")[0]} & self.scopes:
            raise Refusal(403, {"error": "This action is outside the authorized scopes"})
        return True

    def _admit(self, request: Request, scope: str) -> bool:
        """For what may be public. Returns whether the reader is the bot."""
        if "Authorization" in request.headers:
            return self._authorise(request, scope)
        if not self.allows_anonymous:
            raise Refusal(401, {"error": "This method requires an authenticated user"})
        return False

    def _shows(self, post: FakePost, logged_in: bool) -> bool:
        author = post.author
        if post.deleted or author.deleted or author.suspended or (logged_in and author.blocks_bot):
            return False
        return logged_in or post.visibility in ("public", "unlisted")

    def _account_by_ref(self, ref: str) -> FakeAccount:
        return self._existing(next((row for row in self.accounts.values() if row.ref == ref), None))

    def _existing(self, account: FakeAccount | None) -> FakeAccount:
        if account is None:
            raise Refusal(404, _NOT_FOUND)
        if account.deleted:
            raise Refusal(410, {"error": "Gone"})
        return account

    def _length(self, text: str, warning: str) -> int:
        if self.flavour != "mastodon":
            return len(warning + text)
        text = re.sub(r"(@\w+)@[\w.]+", r"\1", re.sub(r"https?://\S+", "x" * 23, text))
        return len(regex.findall(r"\X", warning + text))

    def _new_id(self) -> str:
        self._serial += 1
        number = 117_000_000_000_000_000 + self._serial
        return {"gotosocial": f"01J{number:023X}", "pleroma": f"9{number:017X}"}.get(
            self.flavour, str(number)
        )

    def _name_and_host(self, account: FakeAccount) -> tuple[str, str]:
        name, _, host = account.name.partition("@")
        return name, host or self.host

    def _account(self, account: FakeAccount) -> dict[str, Any]:
        name, host = self._name_and_host(account)
        return {
            "id": account.ref,
            "username": name,
            "acct": f"{name}@{host}" if self.flavour == "snac" else account.name,
            "display_name": name.title(),
            "url": f"http://{host}/@{name}",
            "uri": f"http://{host}/users/{name}",
            "note": self._html(account.bio),
            "fields": [],
            "bot": account.is_bot,
            "locked": account.protected,
            "statuses_count": 0 if self.flavour == "snac" else len(account.posts),
            **({"suspended": True} if account.suspended else {}),
        }

    def _status(self, post: FakePost) -> dict[str, Any]:
        return {
            "id": post.ref,
            "uri": post.id,
            "url": post.id,
            "created_at": _timestamp(post.created_at),
            "account": self._account(post.author),
            "content": "" if post.repost_of else self._html(post.text),
            "visibility": post.visibility,
            "spoiler_text": post.warning,
            "in_reply_to_id": post.parent and post.parent.ref,
            "reblog": post.repost_of and self._status(post.repost_of),
        }

    def _html(self, text: str) -> str:
        markup = html.escape(text, quote=False)
        if "@" in text or "#" in text:
            markup = re.sub(r"(?<!\S)@(\w+)(?:@([\w.:]*\w))?", self._mention_link, markup)
            markup = re.sub(
                r"(?<!\S)#(\w+)", r'<a href="/tags/\1" class="mention hashtag">#<span>\1</span></a>', markup
            )
        return "".join(f"<p>{part}</p>".replace("\n", "<br />") for part in markup.split("\n\n"))

    def _mention_link(self, match: re.Match[str]) -> str:
        url = f"http://{match[2] or self.host}/@{match[1]}"
        return (
            f'<span class="h-card"><a href="{url}" class="u-url mention">@<span>{match[1]}</span></a></span>'
        )


class _Notice(NamedTuple):
    ref: str
    post: FakePost


def _order(ref: str) -> tuple[int, str]:
    return len(ref), ref


def _timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _limit_headers(limit: int, remaining: int, reset: float) -> dict[str, str]:
    return {
        "X-RateLimit-Limit": str(limit),
        "X-RateLimit-Remaining": str(remaining),
        "X-RateLimit-Reset": _timestamp(datetime.fromtimestamp(reset, UTC)),
    }
