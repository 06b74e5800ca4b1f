"""A fake of X's API v2, which checks each request's signature and counts what X would bill."""

import hashlib
import hmac
import html
import re
import secrets
from base64 import b64encode
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from bot.platforms.x.length import fits
from tests.fakes.network import FakeAccount, FakeNetwork, FakePost
from tests.fakes.server import PAGE_FAULTS, Fault, Refusal, Reply, Request, route

_PROBLEMS = "https://api.twitter.com/2/problems"


class FakeX(FakeNetwork):
    """With `openapi`, X's own file, a request that breaks it fails the test when the fake closes."""

    name = "x"

    def __init__(self, openapi: Path | None = None) -> None:
        self._keys = {
            name: f"{name}-{secrets.token_hex(8)}"
            for name in ("api_key", "api_secret", "access_token", "access_secret")
        }
        # Posts sent in replies to reads.
        self.billed_reads = 0
        self.has_credits = True
        self.may_write = True
        # The word in the names of fields: "tweet", or "post" as in newer OpenAPI files.
        self.naming = "tweet"
        self.history = 3200
        self._serial = 1_900_000_000_000_000_000
        # For each edited post, the id and text of its earlier versions.
        self._earlier: dict[FakePost, dict[str, str]] = {}
        self._check = None
        if openapi:
            # Only the reference tests have openapi-core installed.
            from tests.fakes.openapi import request_check

            self._check = request_check(openapi)
        super().__init__()

    @property
    def settings(self) -> dict[str, Any]:
        return {"x_url": self.url} | {f"x_{name}": key for name, key in self._keys.items()}

    def source(self, name: str) -> str:
        return f"x:{name}"

    def identify_account(self, account: FakeAccount) -> None:
        account.ref = self._new_id()
        account.id = f"x:{account.ref}"

    def identify_post(self, post: FakePost) -> None:
        post.ref = self._new_id()
        post.id = f"x:{post.ref}"

    def edit_post(self, post: FakePost, text: str) -> None:
        """The post gets a new `ref`, and the old one goes on showing the old text."""
        with self.lock:
            self._earlier.setdefault(post, {})[post.ref] = post.text
            post.text, post.ref = text, self._new_id()
            self.posts[post.ref] = post
            for posts in (post.author.posts, self.mentions):
                posts.sort(key=lambda each: each.ref)

    def rate_limit_reply(self, reset: float) -> Reply:
        headers = {"x-rate-limit-remaining": "0", "x-rate-limit-reset": str(int(reset))}
        return Reply({"title": "Too Many Requests", "status": 429}, 429, headers)

    def handle(self, request: Request, run_route: Callable[[], Reply]) -> Reply:
        if self._check:
            self._check(request)
        if self.token_revoked or not self._is_signed(request):
            raise _problem(401, "Unauthorized")
        if not self.has_credits:
            raise _problem(402, "Your enrolled account does not have any credits to fulfill this request.")
        if self.bot.suspended:
            raise _problem(403, "The user used for authentication is suspended")
        if request.method != "GET" and not self.may_write:
            raise _problem(
                403, "Your client app is not configured with the appropriate oauth1 app permissions."
            )
        reply = run_route()
        reply.headers["x-access-level"] = "read-write" if self.may_write else "read"
        return reply

    @route("GET /2/users/me")
    def _me(self, request: Request) -> Any:
        return {"data": self._user(self.bot, request)}

    @route(r"GET /2/users/by/username/(\w+)")
    def _by_name(self, request: Request, name: str) -> Any:
        account = self.accounts.get(name.lower())
        if account is None or account.deleted or account.suspended:
            return {"errors": [_missing("resource-not-found", "user", name)]}
        return {"data": self._user(account, request)}

    @route(r"GET /2/users/(\d+)/tweets", PAGE_FAULTS)
    def _timeline(self, request: Request, ref: str) -> Any:
        account = next(account for account in self.accounts.values() if account.ref == ref)
        if _is_hidden(account) or account.deleted:
            return {"errors": [_missing("not-authorized-for-resource", "user", ref)]}
        posts = account.posts[-self.history :]
        if "retweets" in request.param("exclude"):
            posts = [post for post in posts if not post.repost_of]
        return self._paged(request, posts)

    @route(r"GET /2/users/(\d+)/mentions", PAGE_FAULTS)
    def _mentions(self, request: Request, ref: str) -> Any:
        return self._paged(request, [post for post in self.mentions if not post.deleted][-800:])

    @route("GET /2/tweets")
    def _by_ids(self, request: Request) -> Any:
        refs = request.param("ids").split(",")
        if len(refs) > 100 or not all(map(str.isdigit, refs)):
            raise _problem(400, "One or more parameters to your request was invalid.")
        body: dict[str, list] = {}
        for ref in refs:
            post = self.posts.get(ref)
            if post is None or post.deleted or post.author.deleted:
                body.setdefault("errors", []).append(_missing("resource-not-found", "tweet", ref))
            elif _is_hidden(post.author):
                body.setdefault("errors", []).append(_missing("not-authorized-for-resource", "tweet", ref))
            else:
                body.setdefault("data", []).append(self._post(post, request, ref))
        return body

    @route("POST /2/tweets")
    def _publish(self, request: Request) -> Any:
        text, reply = request.data["text"], request.data.get("reply")
        if not fits(text):
            raise _problem(400, "Your Tweet text is too long.")
        parent = self.posts.get(reply["in_reply_to_tweet_id"]) if reply else None
        if reply and (parent is None or parent.deleted):
            raise _problem(403, "You attempted to reply to a Tweet that is deleted or not visible to you.")
        if parent and parent.author is not self.bot:
            if parent not in self.mentions:
                raise _problem(403, "Not allowed because you have not been mentioned or otherwise engaged.")
            excluded = [self.bot.ref, *reply.get("exclude_reply_user_ids", [])]
            addressed = [
                parent.author,
                *(other for other in self._named(parent) if other.ref not in excluded),
            ]
            text = " ".join([*(f"@{account.name}" for account in dict.fromkeys(addressed)), text])
        if any(post.text == text for post in self.bot.posts[-20:]):
            raise _problem(403, "You are not allowed to create a Tweet with duplicate content.")
        post = self.add_post(self.bot.name, text, parent=parent)
        return Reply({"data": {"id": post.ref, "text": text}}, 201)

    @route(r"DELETE /2/tweets/(\d+)")
    def _delete(self, request: Request, ref: str) -> Any:
        post = self.posts.get(ref)
        if post is None or post.deleted or post.author is not self.bot:
            return {"data": {"deleted": False}}
        self.delete_post(post)
        return {"data": {"deleted": True}}

    def _paged(self, request: Request, posts: list[FakePost]) -> Any:
        """`posts` are oldest first."""
        size, continuation = int(request.param("max_results", "10")), request.param("pagination_token")
        if not 5 <= size <= 100 or not re.fullmatch(r"(before\d+)?", continuation):
            raise _problem(400, "One or more parameters to your request was invalid.")
        since = int(request.param("since_id", "0"))
        until = int(continuation.removeprefix("before") or request.param("until_id") or self._serial + 1)
        below = self._serial + 1 if request.fault is Fault.STUCK_CURSOR else until
        start = datetime.fromisoformat(request.param("start_time", "2010-11-06T00:00:00Z"))
        left = [
            post for post in reversed(posts) if since < int(post.ref) < below and post.created_at >= start
        ]
        page = left[: {Fault.EMPTY_PAGE: 0, Fault.SHORT_PAGE: size // 2}.get(request.fault, size)]
        body: dict[str, Any] = {"meta": {"result_count": len(page)}}
        if len(page) < len(left):
            body["meta"]["next_token"] = f"before{page[-1].ref if page else until}"
        if page:
            body["data"] = [self._post(post, request, post.ref) for post in page]
        if page and "author_id" in request.param("expansions"):
            authors = dict.fromkeys(post.author for post in page)
            body["includes"] = {"users": [self._user(author, request) for author in authors]}
        return body

    def _post(self, post: FakePost, request: Request, ref: str) -> dict[str, Any]:
        self.billed_reads += 1
        earlier = self._earlier.get(post, {})
        text = (
            f"RT @{post.repost_of.author.name}: {post.repost_of.text}"
            if post.repost_of
            else earlier.get(ref, post.text)
        )
        references = {"retweeted": post.repost_of, "replied_to": post.parent}
        on_request = {
            "author_id": post.author.ref,
            "conversation_id": post.root.ref,
            "created_at": f"{post.created_at:%Y-%m-%dT%H:%M:%S}.000Z",
            "entities": {"mentions": [{"id": each.ref, "username": each.name} for each in self._named(post)]},
            "in_reply_to_user_id": post.parent and post.parent.author.ref,
            "note_tweet": len(text) > 280 and {"text": html.escape(text, quote=False)},
            "referenced_tweets": [
                {"type": how, "id": other.ref} for how, other in references.items() if other
            ],
        }
        shown = f"{text[:270]}… https://t.co/more" if len(text) > 280 else text
        row = {
            "id": ref,
            "text": html.escape(shown, quote=False),
            "edit_history_tweet_ids": [*earlier, post.ref],
        }
        row |= _asked_for(on_request, request.param("tweet.fields"))
        return {name.replace("tweet", self.naming): value for name, value in row.items()}

    def _user(self, account: FakeAccount, request: Request) -> dict[str, Any]:
        connections = {"followed_by": account.follows_bot, "blocking": account.blocked_by_bot}
        on_request = {
            "description": account.bio,
            "protected": account.protected,
            "public_metrics": {f"{self.naming}_count": len(account.posts)},
            "connection_status": [name for name, holds in connections.items() if holds],
        }
        user = {"id": account.ref, "name": account.name.title(), "username": account.name}
        return user | _asked_for(on_request, request.param("user.fields"))

    def _named(self, post: FakePost) -> list[FakeAccount]:
        return [self.accounts[name] for name in re.findall(r"@(\w+)", post.text) if name in self.accounts]

    def _is_signed(self, request: Request) -> bool:
        """OAuth 1.0a, over the address that the request really came to."""
        header = request.headers.get("Authorization", "")
        oauth = {name: unquote(value) for name, value in re.findall(r'(\w+)="([^"]*)"', header)}
        signature = oauth.pop("oauth_signature", "")
        pairs = oauth | {name: values[0] for name, values in request.query.items()}
        listed = "&".join(f"{quote(name, '')}={quote(value, '')}" for name, value in sorted(pairs.items()))
        signed = "&".join(quote(part, "") for part in (request.method, self.url + request.path, listed))
        key = f"{self._keys['api_secret']}&{self._keys['access_secret']}"
        expected = b64encode(hmac.digest(key.encode(), signed.encode(), hashlib.sha1)).decode()
        claimed = oauth.get("oauth_consumer_key"), oauth.get("oauth_token"), signature
        return claimed == (self._keys["api_key"], self._keys["access_token"], expected)

    def _new_id(self) -> str:
        self._serial += 1
        return str(self._serial)


def _is_hidden(account: FakeAccount) -> bool:
    return account.protected or account.suspended


def _asked_for(fields: dict[str, Any], names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value and name in names.split(",")}


def _problem(status: int, detail: str) -> Refusal:
    return Refusal(status, {"title": "Error", "type": "about:blank", "status": status, "detail": detail})


def _missing(problem: str, kind: str, ref: str) -> dict[str, str]:
    detail = f"Could not show the {kind} [{ref}]."
    return {"type": f"{_PROBLEMS}/{problem}", "detail": detail, "resource_type": kind, "resource_id": ref}
