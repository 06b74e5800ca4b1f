"""Signed requests to X, and what their failures mean."""

import hashlib
import logging
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import requests
import tweepy

from bot.errors import PlatformError, Refused, Rejected, Unavailable
from bot.platforms import payloads, transport
from bot.platforms.payloads import Json
from bot.platforms.protocol import Vault
from bot.platforms.rate_limits import Allowance
from bot.settings import NETWORKS, Settings

# At DEBUG these print the keys, the signature and whole replies.
for _name in ("tweepy.client", "oauthlib.oauth1.rfc5849", "requests_oauthlib.oauth1_auth"):
    logging.getLogger(_name).setLevel(logging.INFO)

_KEYS = "MYNAH_X_API_KEY, MYNAH_X_API_SECRET, MYNAH_X_ACCESS_TOKEN and MYNAH_X_ACCESS_SECRET"
_TWEEPY_HOST = "https://api.twitter.com"
# X answers 403 both when one post is at fault and when the account is. Only the words tell.
_ONE_POST_AT_FAULT = re.compile(
    "duplicate content|not been mentioned|deleted or not visible|too long|not permitted to perform"
)


class Declined(Unavailable):
    """A 400 or 404. What it means is for the caller to say."""


class Reply(NamedTuple):
    body: Json
    headers: Mapping[str, str]


class Identity(NamedTuple):
    number: str
    username: str


class Client:
    def __init__(self, settings: Settings, vault: Vault) -> None:
        self.settings = settings
        self._vault = vault
        self._keys = [getattr(settings, name) for name in NETWORKS["x"].needs]
        self._identity_key = f"x:me:{hashlib.sha256(settings.x_access_token.encode()).hexdigest()[:16]}"

    @property
    def write_advice(self) -> str:
        return (
            "give the app read and write permission in X's developer console, then put a new access token in"
            f" MYNAH_X_ACCESS_TOKEN and MYNAH_X_ACCESS_SECRET in {self.settings.origin}"
        )

    def get(self, path: str, params: Json) -> Json:
        return self.request("GET", path, params=params).body

    def identity(self) -> Identity:
        """Remembered for each access token, since asking is billed."""
        known = self._vault.get(self._identity_key)
        return Identity(*known.split(" ")) if known else self.ask_identity()

    def ask_identity(self) -> Identity:
        user = payloads.required(self.get("/2/users/me", {}), "data", dict)
        identity = Identity(payloads.identifier(user), payloads.identifier(user, "username"))
        self._vault.put(self._identity_key, " ".join(identity))
        return identity

    def request(
        self, method: str, path: str, *, params: Json | None = None, json: Json | None = None
    ) -> Reply:
        if not all(self._keys):
            raise Refused(
                f"X needs keys even for reading; set {_KEYS} in {self.settings.origin}, or import an archive"
            )
        # X counts each endpoint apart, whatever the account or post.
        endpoint = re.sub(r"/(?:\d{2,}|by/username/.*)", "/", path)
        allowance = Allowance(self.settings.x_url, self.settings.x_access_token, f"{method} {endpoint}")
        allowance.check()
        response = self._send(method, path, params, json)
        body = payloads.parse(response.content)
        if _is_out_of_credit(response.status_code, body):
            raise Refused(
                "X's credits are spent, or its spending cap is reached; add credits in X's developer console,"
                f" or take X out of MYNAH_TARGETS and MYNAH_SOURCES in {self.settings.origin}"
            )
        allowance.record(response.status_code, response.headers)
        if not isinstance(body, dict):
            raise Unavailable(f"X answered with something other than its API (HTTP {response.status_code})")
        if response.status_code >= 300:
            raise self._error(method, response.status_code, body)
        if method == "GET":
            self._vault.bill("x", _cost(body))
        return Reply(body, response.headers)

    def explain(self, body: Json) -> str:
        """X's own words about a failure."""
        errors = body.get("errors")
        first = errors[0] if isinstance(errors, list) and errors and isinstance(errors[0], dict) else {}
        words = first.get("detail") or first.get("message") or body.get("detail") or body.get("title")
        return payloads.quote(words, self._keys) or "no reason given"

    def _send(self, method: str, path: str, params: Json | None, json: Json | None) -> requests.Response:
        library = tweepy.Client(None, *self._keys)
        library.session = _Session(self.settings.x_url)
        given = {name: value for name, value in (params or {}).items() if value}
        try:
            response: requests.Response = library.request(method, path, given, json, user_auth=True)
        except transport.ErrorReply as error:
            return error.response
        return response

    def _error(self, method: str, status: int, body: Json) -> PlatformError:
        detail, origin = self.explain(body), self.settings.origin
        if status == 401:
            return Refused(
                f"X refuses the keys ({detail}); check {_KEYS} in {origin}, and this machine's clock"
            )
        if method == "POST" and (status == 400 or (status == 403 and _ONE_POST_AT_FAULT.search(detail))):
            return Rejected(f"X will not take this post ({detail})")
        if status == 403 and method == "GET":
            return Refused(
                f"X does not let this app read ({detail}); check the access of the app behind MYNAH_X_API_KEY"
                " in X's developer console, or learn from the account's archive with `mynah import`"
            )
        if status == 403:
            return Refused(f"X does not let this account write ({detail}); unlock it, or {self.write_advice}")
        kind = Declined if status in (400, 404) else Unavailable
        return kind(f"X answered HTTP {status} ({detail})")


def _cost(body: Json) -> int:
    """X bills each post and user in a reply, expansions included, and a user as much as two posts."""
    includes = body.get("includes")
    groups = [body.get("data"), *(includes.values() if isinstance(includes, dict) else ())]
    rows = [row for group in groups for row in (group if isinstance(group, list) else [group])]
    return sum(1 if "text" in row else 2 for row in rows if isinstance(row, dict))


def _is_out_of_credit(status: int, body: Any) -> bool:
    problem = body.get("type") if isinstance(body, dict) else ""
    return status == 402 or str(problem).endswith(("/problems/credits", "/problems/usage-capped"))


class _Session(transport.Session):
    """tweepy's host is fixed. The address changes here, before the request is signed."""

    def __init__(self, server: str) -> None:
        super().__init__()
        self._server = server

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        return super().request(method, self._server + url.removeprefix(_TWEEPY_HOST), **options)
