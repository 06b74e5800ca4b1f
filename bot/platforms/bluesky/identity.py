"""From a handle to its DID, and from a DID to the server that holds its posts."""

import re
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from atproto_core.did_doc import DidDocument

from bot.errors import NoSuchAccount
from bot.platforms.bluesky.xrpc import Declined, Server
from bot.platforms.payloads import Json, garbled, required
from bot.platforms.transport import is_local
from bot.settings import Settings

PUBLIC_DIRECTORY = "https://plc.directory"
_HOST = r"[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,20}"


def resolve_handle(name: str, settings: Settings) -> str:
    if name.startswith("did:"):
        return name
    try:
        reply = Server(settings.bluesky_url).query("com.atproto.identity.resolveHandle", {"handle": name})
    except Declined as error:
        if error.status == 400 and error.name:
            raise NoSuchAccount(f"Bluesky knows no account {name}; check its spelling") from None
        raise
    return did_in(reply)


def did_in(row: Json) -> str:
    if not re.fullmatch(r"did:[a-z]+:[\w.:%-]{1,2000}", did := required(row, "did", str), re.ASCII):
        raise garbled('"did"')
    return did


def home_of(did: str, settings: Settings) -> str:
    """The base URL of the account's personal data server."""
    if not settings.bluesky_directory_url and is_local(settings.bluesky_url):
        return settings.bluesky_url
    directory = settings.bluesky_directory_url or PUBLIC_DIRECTORY

    def checked(url: str) -> str:
        if url != settings.bluesky_url and not may_follow(url, directory):
            raise NoSuchAccount(f"{did} names a server at a private or plain HTTP address, which is not read")
        return url

    if re.fullmatch(r"did:plc:[a-z2-7]{24}", did):
        server, path = directory, f"/{did}"
    elif web := re.fullmatch(f"did:web:({_HOST})", did):
        server, path = checked(f"https://{web[1]}"), "/.well-known/did.json"
    else:
        raise NoSuchAccount("Bluesky accounts have a did:plc or did:web identifier, and this is neither")
    try:
        document = DidDocument.model_validate(Server(server).document(path))
        endpoint = document.get_pds_endpoint()
    except ValueError:
        raise garbled("DID document") from None
    except Declined as error:
        if error.status in {404, 410}:
            raise NoSuchAccount(f"{urlsplit(server).netloc} knows no account {did}") from None
        raise
    if document.id != did or not isinstance(endpoint, str):
        raise NoSuchAccount(f"{did} names no server for its posts")
    return checked(endpoint.rstrip("/"))


def may_follow(url: str, directory: str) -> bool:
    """Anyone can write any address in a DID document, so it must not lead into the owner's network."""
    if not re.fullmatch(rf"https?://{_HOST}(:[0-9]{{1,5}})?", url):
        return False
    if is_local(directory):
        return is_local(url)
    return url.startswith("https://") and _is_public(urlsplit(url).hostname or "")


def _is_public(host: str) -> bool:
    # A name that changes its address after this still cannot pass TLS verification there.
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        # The request then fails as an outage, or goes to a proxy that resolves names itself.
        return True
    return all(ip_address(address[0]).is_global for *_, address in found)
