"""Gets a token for the bot's account by OAuth, with a code that the owner pastes."""

from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

from bot.errors import Refused
from bot.platforms.mastodon.client import Client, Declined, Denied
from bot.platforms.payloads import record, required
from bot.platforms.protocol import Authorisation

SCOPES = (
    "read:accounts read:follows read:notifications read:search read:statuses write:accounts write:statuses"
)
_SHOW_THE_CODE = "urn:ietf:wg:oauth:2.0:oob"


@dataclass(frozen=True)
class MastodonAuthorisation:
    server: str
    client_id: str
    client_secret: str = field(repr=False)

    @property
    def url(self) -> str:
        query = {
            "client_id": self.client_id,
            "response_type": "code",
            "redirect_uri": _SHOW_THE_CODE,
            "scope": SCOPES,
        }
        return f"{self.server}/oauth/authorize?{urlencode(query)}"

    def finish(self, code: str) -> str:
        """In one request, since a code works only once."""
        client = Client(self.server)
        grant = {
            "grant_type": "authorization_code",
            "code": code.strip(),
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "redirect_uri": _SHOW_THE_CODE,
            "scope": SCOPES,
        }
        try:
            reply = client.request("POST", "/oauth/token", grant)
        except (Declined, Denied):
            # The server's own words may quote the code.
            raise Refused(
                f"{client.host} did not accept the code; open the link again for a new one"
            ) from None
        return required(record(reply.body), "access_token", str)


def begin_login(server: str) -> Authorisation:
    """Uses the fixed OAuth paths, since the metadata of other servers than Mastodon varies."""
    client = Client(server, fix="make a token on its settings page and put it in MYNAH_MASTODON_TOKEN")
    # Finds out a mistyped address or Misskey. A server that shows nothing before a login may still register.
    with suppress(Denied):
        client.instance()
    application = {"client_name": "Mynah", "redirect_uris": _SHOW_THE_CODE, "scopes": SCOPES}
    registered = record(client.request("POST", "/api/v1/apps", application).body)
    return MastodonAuthorisation(
        server, required(registered, "client_id", str), required(registered, "client_secret", str)
    )
