"""The bot's session. It is kept in the vault, because Bluesky allows only 300 logins a day."""

import hashlib
import json
from collections.abc import Callable
from typing import NamedTuple

from bot.errors import Refused
from bot.platforms.bluesky.identity import did_in
from bot.platforms.bluesky.xrpc import Declined, Server
from bot.platforms.payloads import Json, label, required
from bot.platforms.protocol import Vault
from bot.settings import Settings

VAULT_KEY = "bluesky_session"
_NEW_PASSWORD = "make an app password in Bluesky's settings and put it in MYNAH_BLUESKY_PASSWORD"
_WRONG_LOGIN = f"Bluesky refused the bot's login; check MYNAH_BLUESKY_HANDLE, or {_NEW_PASSWORD}"
_WRONG_SERVER = "MYNAH_BLUESKY_URL offers no Bluesky login; write the account's server, or leave it out"
_REFUSALS = {
    "AuthFactorTokenRequired": f"Bluesky wants a code by e-mail with this password; {_NEW_PASSWORD}",
    "AccountTakedown": "the account in MYNAH_BLUESKY_HANDLE is suspended; appeal in the app",
    "AccountDeactivated": "the account in MYNAH_BLUESKY_HANDLE is deactivated; reactivate it in the app",
    "AccountNotFound": "the account in MYNAH_BLUESKY_HANDLE is not on this server; correct MYNAH_BLUESKY_URL",
}


class Session(NamedTuple):
    did: str
    handle: str
    access: str
    refresh: str


class Login:
    """Calls as the bot. Its password and tokens go to MYNAH_BLUESKY_URL and nowhere else."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings = settings
        self._vault = vault
        self._server = Server(settings.bluesky_url, settings.bluesky_handle)
        credentials = f"{settings.bluesky_url}\n{settings.bluesky_handle}\n{settings.bluesky_password}"
        # Enough to notice a change, and too short to confirm a guess at the password.
        self._fingerprint = hashlib.sha256(credentials.encode()).hexdigest()[:6]

    @property
    def session(self) -> Session:
        match json.loads(self._vault.get(VAULT_KEY) or "null"):
            case [self._fingerprint, did, handle, access, refresh]:
                return Session(did, handle, access, refresh)
        return self._log_in()

    def query(self, method: str, params: Json) -> Json:
        return self._authorised(lambda token: self._server.query(method, params, token=token))

    def procedure(self, method: str, data: Json) -> Json:
        return self._authorised(lambda token: self._server.procedure(method, data, token=token))

    def check(self) -> Json:
        """What the server says of the account now."""
        account = self.query("com.atproto.server.getSession", {})
        if account.get("active") is False:
            is_deactivated = account.get("status") == "deactivated"
            raise self._refusal("AccountDeactivated" if is_deactivated else "AccountTakedown")
        return account

    def _authorised(self, call: Callable[[str], Json]) -> Json:
        session = self.session
        try:
            return call(session.access)
        except Declined as error:
            if not _is_about_credentials(error):
                raise
        # Nothing was done, so even a write can be sent again.
        session = self._renew(session)
        try:
            return call(session.access)
        except Declined as error:
            if _is_about_credentials(error):
                raise self._refusal(error.name) from None
            raise

    def _renew(self, old: Session) -> Session:
        try:
            return self._save(
                self._server.procedure("com.atproto.server.refreshSession", {}, token=old.refresh)
            )
        except Declined as error:
            if not error.name:
                raise
        return self._log_in()

    def _log_in(self) -> Session:
        data = {"identifier": self._settings.bluesky_handle, "password": self._settings.bluesky_password}
        try:
            return self._save(self._server.procedure("com.atproto.server.createSession", data))
        except Declined as error:
            if error.status in {404, 405}:
                raise Refused(f"{self._settings.origin}: {_WRONG_SERVER}") from None
            if error.name or error.status == 401:
                raise self._refusal(error.name) from None
            raise

    def _save(self, reply: Json) -> Session:
        tokens = required(reply, "accessJwt", str), required(reply, "refreshJwt", str)
        session = Session(did_in(reply), label(reply, "handle"), *tokens)
        self._vault.put(VAULT_KEY, json.dumps([self._fingerprint, *session]))
        return session

    def _refusal(self, error_name: str) -> Refused:
        return Refused(f"{self._settings.origin}: {_REFUSALS.get(error_name, _WRONG_LOGIN)}")


def _is_about_credentials(error: Declined) -> bool:
    # An expired token is a 400. So is AccountTakedown when it is about somebody else's account.
    return error.status == 401 or error.name in {"ExpiredToken", "InvalidToken", "AccountNotFound"}
