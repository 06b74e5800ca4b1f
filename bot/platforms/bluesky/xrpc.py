"""atproto's XRPC client, on Mynah's bounded transport and with Mynah's errors.

Replies stay plain JSON: typed parsing is slow, and one odd record would fail its whole page.
"""

import json
import re
from typing import Any, cast
from urllib.parse import urlsplit

from atproto_client.client.base import ClientBase
from atproto_client.models.dot_dict import DotDict
from atproto_client.request import Request, RequestBase, Response

from bot.errors import Unavailable
from bot.platforms.payloads import Json, parse, record
from bot.platforms.rate_limits import Allowance
from bot.platforms.transport import ErrorReply, Session


class Declined(Unavailable):
    """A 4xx reply. Where a caller knows no better meaning for it, it counts as an outage."""

    def __init__(self, host: str, status: int, name: str) -> None:
        super().__init__(f"{host} answered {status} {name}".rstrip())
        self.status = status
        # Empty when the reply is not XRPC's, as from a proxy.
        self.name = name


class Server:
    """One server, as seen by one `account`, or by anyone."""

    def __init__(self, url: str, account: str = "") -> None:
        self._url = url
        self._account = account

    def query(self, method: str, params: Json, *, token: str = "", is_bulk: bool = False) -> Json:
        allowance = Allowance(self._url, self._account)
        allowance.check(leave_reserve=is_bulk)
        client = self._client(allowance, token)
        return cast(Json, client.invoke_query(method, cast(Any, DotDict(params))).content)

    def procedure(self, method: str, data: Json, *, token: str = "") -> Json:
        # Logins and writes have limits of their own, which must not hold up reading.
        allowance = Allowance(self._url, self._account, method)
        allowance.check()
        body: Json = {"content": json.dumps(data), "input_encoding": "application/json"} if data else {}
        return cast(Json, self._client(allowance, token).invoke_procedure(method, **body).content)

    def document(self, path: str) -> Json:
        """A JSON file outside XRPC."""
        allowance = Allowance(self._url, self._account)
        allowance.check()
        return cast(Json, _BoundedRequest(allowance).get(url=self._url + path).content)

    def _client(self, allowance: Allowance, token: str) -> ClientBase:
        request = _BoundedRequest(allowance)
        if token:
            request.add_additional_header("Authorization", f"Bearer {token}")
        return ClientBase(self._url, cast(Request, request))


class _BoundedRequest(RequestBase):
    """In place of atproto's own, which has no deadline or size cap and makes a TLS context each time."""

    def __init__(self, allowance: Allowance) -> None:
        super().__init__()
        self._allowance = allowance

    def get(self, url: str, **options: Any) -> Response:
        return self._send("GET", url, options)

    def post(self, url: str, **options: Any) -> Response:
        return self._send("POST", url, options)

    def _send(self, method: str, url: str, options: Json) -> Response:
        try:
            reply = Session().request(
                method,
                url,
                params=options.get("params"),
                data=options.get("content", "").encode(),
                headers=self.get_headers(options.get("headers")),
                allow_redirects=False,
            )
        except ErrorReply as error:
            reply = error.response
        status, host = reply.status_code, urlsplit(url).netloc
        self._allowance.record(status, reply.headers)
        body = parse(reply.content)
        if 400 <= status < 500:
            raise Declined(host, status, _error_name(body))
        if status >= 300:
            raise Unavailable(f"{host} answered {status}")
        return Response(success=True, status_code=status, content=record(body), headers={})


def _error_name(body: object) -> str:
    """Only the name is kept: the server's message could quote the request."""
    match body:
        case {"error": str(name)} if re.fullmatch(r"[A-Za-z]{1,40}", name):
            return name
    return ""
