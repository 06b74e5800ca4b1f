"""Finds a source account, and the way to read it."""

from typing import NamedTuple
from urllib.parse import urlsplit

from bot.errors import NoSuchAccount, Refused, Unavailable
from bot.models import Address
from bot.platforms import transport
from bot.platforms.mastodon.client import Client, Denied, NotTheApi
from bot.platforms.payloads import Json, identifier, label, optional, record, records
from bot.settings import Settings, values

ANONYMOUS = "anonymous"
WITH_TOKEN = "token"
# What the bot's own server has received of the account.
COPY = "copy"


class Access(NamedTuple):
    """Stored as `Profile.ref`."""

    way: str
    # The server that is read, and the account's id there.
    server: str
    account: str
    home: str

    @classmethod
    def parse(cls, profile_ref: str) -> "Access":
        return cls(*profile_ref.split(" "))

    def __str__(self) -> str:
        return " ".join(self)

    def mark(self, status_id: str) -> str:
        """A `Post.ref`. An id from any server but the author's own says whose it is."""
        return f"{status_id}@{self.server}" if self.way == COPY else status_id

    def unmark(self, ref: str) -> str | None:
        """The id on the server that is read, or None if `ref` is another server's."""
        status_id, _, server = ref.partition("@")
        return status_id if server == (self.server if self.way == COPY else "") else None

    def client(self, settings: Settings) -> Client:
        if self.way == ANONYMOUS:
            return anonymous(self.server, settings)
        if client := with_token(self.server, settings):
            return client
        raise Refused(f"{urlsplit(self.home).netloc} needs a login; {token_advice(self.home, settings)}")


def token_advice(server: str, settings: Settings) -> str:
    host = urlsplit(server).netloc
    return f"set MYNAH_SOURCE_TOKENS={host}=TOKEN in {settings.origin}, with a token from that server"


def anonymous(server: str, settings: Settings) -> Client:
    return Client(server, fix=token_advice(server, settings))


def with_token(server: str, settings: Settings) -> Client | None:
    """Only ever a token that this very server issued."""
    if token := settings.source_tokens.get(server):
        return Client(server, token, f"renew its token in MYNAH_SOURCE_TOKENS in {settings.origin}")
    if settings.has_account("mastodon") and server == settings.mastodon_url:
        return Client.of_bot(settings)
    return None


def locate(address: Address, settings: Settings) -> tuple[Access, Json]:
    try:
        return _locate_on(address.server, address.name, settings)
    except (NoSuchAccount, NotTheApi):
        home = _discover(address)
        if home is None or home == (address.server, address.name):
            raise
    return _locate_on(*home, settings)


def _locate_on(home: str, name: str, settings: Settings) -> tuple[Access, Json]:
    client = anonymous(home, settings)
    try:
        way, account = ANONYMOUS, _readable_account(client, name)
    except Denied:
        if logged_in := with_token(home, settings):
            client = logged_in
            way, account = WITH_TOKEN, _readable_account(client, name)
        elif settings.has_account("mastodon"):
            client = Client.of_bot(settings)
            way, account = COPY, _copy_of_account(client, name, home, settings)
        else:
            raise
    if account is None or account.get("suspended") is True:
        # A closed server has no accounts either, and that is an outage.
        client.instance()
        raise NoSuchAccount(
            f"{urlsplit(home).netloc} has no account @{name}, or has suspended it;"
            f" check MYNAH_SOURCES in {settings.origin}"
        )
    return Access(way, client.server, identifier(account), home), account


def shows_posts(client: Client, account: str) -> None:
    """Raises `Denied` on a server that shows profiles to this client, but not posts."""
    records(client.get(f"/api/v1/accounts/{account}/statuses", {"limit": 1}))


def look_up_account(client: Client, acct: str) -> Json | None:
    return client.find("/api/v1/accounts/lookup", {"acct": acct})


def _readable_account(client: Client, name: str) -> Json | None:
    account = look_up_account(client, name)
    if account is not None:
        shows_posts(client, identifier(account))
    return account


def _copy_of_account(bot: Client, name: str, home: str, settings: Settings) -> Json:
    host = urlsplit(home).netloc
    if (known := look_up_account(bot, f"{name}@{host}")) is not None:
        return known
    query = {"q": f"@{name}@{host}", "type": "accounts", "resolve": "true"}
    for found in records(record(bot.get("/api/v2/search", query)).get("accounts")):
        # A search also returns accounts with similar names.
        if label(found, "username").lower() == name and (
            label(found, "acct").lower().endswith(f"@{host}") or label(found, "url").startswith(f"{home}/")
        ):
            return found
    raise Refused(
        f"{host} needs a login, and {bot.host} cannot find @{name} there; {token_advice(home, settings)}"
    )


def _discover(address: Address) -> tuple[str, str] | None:
    """The server and name behind a handle whose domain is not its server's, by WebFinger."""
    client = Client(address.server)
    try:
        answer = record(
            client.get("/.well-known/webfinger", {"resource": f"acct:{address.name}@{client.host}"})
        )
        links = records(optional(answer, "links", list))
        actor = urlsplit(next((label(link, "href") for link in links if link.get("rel") == "self"), ""))
        server = values.server_url(f"{actor.scheme}://{actor.netloc}")
        name = label(answer, "subject").removeprefix("acct:").partition("@")[0].lower()
    except (Unavailable, Refused, ValueError):
        return None
    return (server, name or address.name) if transport.may_refer(address.server, server) else None
