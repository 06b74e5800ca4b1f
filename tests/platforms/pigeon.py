"""The adapter of an invented network, which test_new_network.py adds to a copy of the package."""

from uuid import uuid4

from bot.errors import Refused
from bot.models import Account, Page, Post, Profile, Receipt
from bot.platforms.transport import ErrorReply, Session


def reader(address, settings, vault):
    return Pigeon(settings, address.name)


def publisher(settings, vault):
    return Pigeon(settings, settings.pigeon_name)


class Pigeon:
    def __init__(self, settings, name):
        self._url = f"{settings.pigeon_url}/lofts/{name}"
        self._headers = {"Authorization": settings.pigeon_token}
        self._account = Account(f"pigeon:{name}", name, is_bot=True)

    def profile(self):
        return Profile(self._account, self._account.handle)

    def page(self, profile_ref, *, newer_than, token, limit):
        return Page(list(self._posts().values())[::-1], None, is_last=True)

    def look_up(self, profile_ref, refs):
        posts = self._posts()
        return {ref: posts.get(ref) for ref in refs}

    def me(self):
        self._call("PUT")
        return self._account

    def fits(self, message):
        return len(message.text) <= 200

    def new_key(self, now):
        return uuid4().hex

    def send(self, message):
        self._call("PUT", {message.key: message.text})
        return Receipt(message.key)

    def find(self, message):
        return Receipt(message.key) if message.key in self._posts() else None

    def delete(self, ref):
        self._call("PUT", {ref: None})

    def mentions(self, cursor, *, limit):
        return [], cursor

    def missing_permissions(self):
        return []

    def mark_as_bot(self):
        return True

    def _posts(self):
        return {ref: Post(f"pigeon:{ref}", text, ref) for ref, text in self._call("GET").items() if text}

    def _call(self, method, posts=None):
        try:
            return Session().request(method, self._url, json=posts or {}, headers=self._headers).json()
        except ErrorReply:
            raise Refused("Pigeon refuses the token") from None
