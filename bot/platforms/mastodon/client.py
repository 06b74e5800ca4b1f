"""Requests to one server with one token, or none, and what their failures mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from mastodon import Mastodon, MastodonNetworkError

from bot.errors import Refused, Unavailable
from bot.platforms import payloads, transport
from bot.platforms.payloads import Json
from bot.platforms.rate_limits import Allowance
from bot.settings import Settings


class NotTheApi(Unavailable):
    """A web page or a redirect, from a proxy or from whatever lives at the address now."""


class Declined(Unavailable):
    """A 4xx from the API itself. What it means is for the caller to say."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Denied(Refused):
    """The request needs a token, or a better one."""


class Reply(NamedTuple):
    body: Any
    headers: Mapping[str, str]
    links: Mapping[str, Mapping[str, str]]

    @property
    def is_snac(self) -> bool:
        return self.headers.get("x-creator", "").startswith("snac/")


@dataclass(frozen=True, slots=True)
class Client:
    server: str
    token: str = field(default="", repr=False)
    # What the owner should do when the server denies a request.
    fix: str = ""

    @classmethod
    def of_bot(cls, settings: Settings) -> "Client":
        fix = f"put a new token in MYNAH_MASTODON_TOKEN in {settings.origin} (`mynah init` gets one)"
        return cls(settings.mastodon_url, settings.mastodon_token, fix)

    @property
    def host(self) -> str:
        return urlsplit(self.server).netloc

    def get(self, path: str, params: Json | None = None) -> Any:
        return self.request("GET", path, params).body

    def find(self, path: str, params: Json | None = None) -> Json | None:
        """The object at `path`, or None if the API says that there is none."""
        try:
            return payloads.record(self.get(path, params))
        except Declined as error:
            if error.status in (404, 410):
                return None
            raise

    def instance(self) -> Json:
        """Also shows that the server still speaks the API."""
        try:
            about = self.get("/api/v2/instance")
        except (Declined, NotTheApi):
            about = self.get("/api/v1/instance")
        payloads.required(payloads.record(about), "version", str)
        return payloads.record(about)

    def request(
        self,
        method: str,
        path: str,
        params: Json | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        bulk: bool = False,
    ) -> Reply:
        """Anonymous `bulk` requests leave part of the allowance, which all bots share, to the others."""
        allowance = Allowance(self.server, self.token, _own_limit(method, path, params or {}))
        for limit in (Allowance(self.server, self.token), allowance):
            limit.check(leave_reserve=bulk and not self.token)
        response = self._send(method, path, params or {}, headers or {})
        allowance.record(response.status_code, response.headers)
        reply = Reply(payloads.parse(response.content), response.headers, response.links)
        if response.status_code >= 300 or reply.body is None:
            raise self._error(method, response.status_code, reply)
        return reply

    def _send(self, method: str, path: str, params: Json, headers: Mapping[str, str]) -> requests.Response:
        library: Any = Mastodon(
            api_base_url=self.server, session=transport.Session(), user_agent=transport.USER_AGENT
        )
        # The constructor would read a file if one had the token's name.
        library.access_token = self.token or None
        try:
            # Every public method wraps this one, and then spends 0.2 s a page on typed parsing.
            response: requests.Response = library._Mastodon__api_request(
                method, path, params, headers=headers, do_ratelimiting=False, return_response_object=True
            )
        except MastodonNetworkError as error:
            cause = error.__context__
            if isinstance(cause, transport.ErrorReply):
                return cause.response
            if isinstance(cause, Unavailable):
                raise cause from None
            raise Unavailable(f"the request to {self.host} failed ({type(cause).__name__})") from None
        return response

    def _error(self, method: str, status: int, reply: Reply) -> Refused | Unavailable:
        if status >= 500:
            return Unavailable(f"{self.host} is in trouble (HTTP {status})")
        # snac's errors have no JSON body.
        if status < 400 or not (isinstance(reply.body, dict) or reply.is_snac):
            what = "a redirect" if 300 <= status < 400 else "something other than Mastodon's API"
            return NotTheApi(
                f"{self.host} answered with {what} (HTTP {status}); check its address if this lasts"
            )
        error = reply.body.get("error") if isinstance(reply.body, dict) else None
        if isinstance(error, dict) and error.get("code") == "UNKNOWN_API_ENDPOINT":
            return Refused(
                f"{self.host} runs Misskey, which lacks Mastodon's API; name a Mastodon, GoToSocial, Akkoma"
                " or snac server in MYNAH_MASTODON_URL and MYNAH_SOURCES"
            )
        detail = payloads.quote(error, [self.token]) or f"HTTP {status}"
        # A read has nothing to validate: its 422 means "requires an authenticated user".
        if status in (401, 403) or (status == 422 and method == "GET"):
            who = "the token" if self.token else "readers who are not logged in"
            return Denied(f"{self.host} refuses {who} ({detail}); {self.fix}")
        return Declined(f"{self.host} declined the request ({detail})", status)


def _own_limit(method: str, path: str, params: Json) -> str:
    """Posts, deletions, registrations and paging each have a limit besides the general one.

    A reply's headers show only the tightest that applies, so they say nothing of other kinds of request.
    """
    if method != "GET":
        return method if method == "DELETE" else path
    return "paging" if params.get("max_id") or params.get("min_id") else ""
